import { join } from 'node:path';
import { writeFileSync } from 'node:fs';
import { CLI, runNode } from '../support/processes';
import { newFolder } from '../support/stores';

const HEAP_CAP = '--max-old-space-size=256';

const PAST_THE_LIMITS = [
  ['gate.record({ ...click, targetId: huge })', /targetId.*512 bytes/],
  ['gate.record({ ...click, metadata: huge })', /metadata.*65536 bytes/],
  [
    'gate.record({ ...click, metadata: Array(1e4).fill(Array(1e4).fill(Array(1e4).fill(0))) })',
    /metadata.*65536 bytes/,
  ],
  [
    'gate.record({ ...click, metadata: Array(1e6).fill().reduce((inner) => [inner], 0) })',
    /metadata.*32 levels/,
  ],
  ['gate.recordMany(Array(1e9))', /events.*at most 10000/],
  ['gate.grade({ scorerRunId: "r", grades: Array(1e9) })', /grades.*at most 10000/],
  ['gate.serve({ targetIds: Array(1e9) })', /targetIds.*at most 10000/],
  ['gate.serve({ targetIds: ["a"], query: huge })', /query.*65536 bytes/],
  ['gate.posteriors({ profileId: "p", targetIds: Array(1e9) })', /targetIds.*at most 10000/],
  ['gate.rank(Array(1e9), { profileId: "p", id: String })', /candidates.*at most 10000/],
  ['gate.history({ profileId: "p", targetId: "t" }, { limit: 1e9 })', /limit.*10000/],
  ['Promise.all(Array.from({ length: 100001 }, () => gate.record(click)))', /limit is 100000/],
];

test('input past each limit is refused within a 256 MB heap', async () => {
  const program = `require('foldgate').createFoldGate({ database: ':memory:', writerQueue: true }).then(async (gate) => {
    const click = { profileId: 'p', targetId: 't', signal: 'implicit_positive' };
    const huge = 'x'.repeat(500e6);
    ${PAST_THE_LIMITS.map(([call]) => `await ${call}.catch((error) => console.log(error.message));`).join('\n')}
  })`;
  const { status, stdout } = await runNode([HEAP_CAP, '-e', program]);
  expect(stdout.trim().split('\n')).toEqual(
    PAST_THE_LIMITS.map(([, message]) => expect.stringMatching(message)),
  );
  expect(status).toBe(0);
});

test.each([
  ['log.csv', 'profileId,targetId,signal\np,t,correction\np,"', 'x'],
  ['log.csv', 'profileId,targetId,signal\np,t,correction\np,t,correction', ','],
  ['log.jsonl', '{"profileId":"p","targetId":"t","signal":"correction"}\n{"targetId":"', 'x'],
])('a row with no end in %s is refused within a 256 MB heap', async (name, start, filler) => {
  const path = join(newFolder(), name);
  writeFileSync(path, start + filler.repeat(60e6));
  const result = await runNode([HEAP_CAP, CLI, 'import', path, '--db', ':memory:']);
  expect(result).toMatchObject({ status: 1, stderr: expect.stringMatching(/longer than 1048576/) });
});
