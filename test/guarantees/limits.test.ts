import { join } from 'node:path';
import { writeFileSync } from 'node:fs';
import { openInside } from '../support/container';
import { CLI, runNode } from '../support/processes';
import {
  CLICK,
  DAY,
  ENGINES,
  IS_SOAKING,
  KEY,
  kindsOf,
  newFolder,
  newStore,
  SLOW_TEST_ENGINES,
  START,
  times,
} from '../support/stores';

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
  ['gate.record({ ...click, query: huge })', /query.*65536 bytes/],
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

test.each(SLOW_TEST_ENGINES)(
  'the byte limits hold a flood on %s within a 512 MB heap',
  async (engine) => {
    const program = `require('foldgate').createFoldGate(${JSON.stringify(newStore(engine).options)}).then(async (gate) => {
    const event = (metadata) => ({ profileId: 'p', targetId: 't', signal: 'implicit_positive', metadata });
    const [plain, quotes] = [event('x'.repeat(65000)), event('"'.repeat(32000))];
    const answer = (call) => call.then(() => 'written', (error) => error.code + ' ' + error.message);
    const answers = [
      await answer(gate.recordMany(Array(8300).fill(plain))),
      await answer(gate.recordMany(Array(500).fill(quotes))),
      await answer(gate.recordMany(Array(260).fill(quotes))),
      ...(await Promise.all(Array.from({ length: 7000 }, () => answer(gate.record(plain))))),
    ];
    const imported = await gate.importEvents(Array(400).fill(plain));
    console.log(JSON.stringify({ answers, imported, stats: await gate.stats() }));
  })`;
    const { status, stdout } = await runNode(['--max-old-space-size=512', '-e', program]);
    expect(status).toBe(0);
    const { answers, imported, stats } = JSON.parse(stdout);
    const tooLarge = expect.stringMatching(/^INVALID_INPUT events.*16777216 bytes/);
    expect(answers.slice(0, 4)).toEqual([tooLarge, tooLarge, 'written', 'written']);
    expect(answers.at(-1)).toMatch(/^QUEUE_FULL.*67108864 bytes/);
    expect(imported.folded + imported.clamped).toBe(400);
    expect(stats.events).toBe(259 + 400 + answers.filter((each) => each === 'written').length);
  },
);

test.each(ENGINES)(
  'the cost of a job on %s follows the rows, not their numbers',
  async (engine) => {
    const store = newStore(engine);
    const gate = await store.open();
    await gate.record({ ...CLICK, actorId: 'a' });
    await gate.recordMany([CLICK, { ...CLICK, targetId: 'new', actorId: 'a' }]);
    await store.query('update foldgate_events set seq = seq + 100000000000000 where seq > 1');
    // In a process of its own, because a walk through every number would never give way.
    const program = `require('foldgate').createFoldGate(${JSON.stringify(store.options)}).then(async (gate) => {
    const lengths = [];
    for (const targetId of ['doc', 'new']) lengths.push((await gate.history({ profileId: 'bot', targetId })).events.length);
    console.log(...lengths, (await gate.verify()).ok, (await gate.erase({ namespace: 'default', actorId: 'a' })).events);
  })`;
    expect(await runNode(['-e', program], { env: { NO_COLOR: '1' } })).toMatchObject({
      stdout: '2 1 true 2\n',
    });
  },
);

// Both engines page through voters by the same code, so only the soak adds PostgreSQL.
test.each(IS_SOAKING ? ENGINES : ['sqlite'])(
  'upkeep on %s takes a key with many voters in a 48 MB heap',
  async (engine) => {
    const store = newStore(engine);
    const gate = await store.open();
    const vote = (index) => ({
      ...KEY,
      signal: 'correction',
      actorId: `a${index}`,
      query: `q${index}`,
    });
    for (let done = 0; done < 40_000; done += 10_000)
      await gate.recordMany(times(10_000, (index) => vote(done + index)));
    await gate.record(CLICK);
    await store.query('delete from foldgate_votes where seq = 30000');

    const program = `require('foldgate').createFoldGate(${JSON.stringify(store.options)}).then(async (gate) => {
    await gate.setPolicy({ halfLifeMs: 1e9 });
    console.log((await gate.verify()).ok, (await gate.rebuild()).repaired, (await gate.verify()).ok);
  })`;
    const env = { NO_COLOR: '1' };
    expect(await runNode(['--max-old-space-size=48', '-e', program], { env })).toMatchObject({
      stdout: 'false 1 true\n',
    });
  },
);

describe.each(ENGINES)('an actor with very many light events, on %s', (engine) => {
  const light = { ...CLICK, actorId: 'a', weight: 0.0001 };

  test.each([
    ['nothing else', () => {}, 0],
    ['one of them is erased', (gate) => gate.erase({ namespace: 'default', id: 'first' }), 1],
    ['one of them is pruned', (gate) => gate.prune({ before: START }), 1],
  ])('holds exactly their share after %s', async (_, change, room) => {
    const gate = await newStore(engine).open();
    await gate.record({ ...light, id: 'first', at: START - 1 });
    for (const count of [999, 1000, 1000]) await gate.recordMany(times(count, light));
    await change(gate);
    const outcomes = await gate.recordMany(times(3, light));
    expect(outcomes.map(({ reason }) => reason ?? 'folded')).toEqual(
      times(3, (index) => (index < room ? 'folded' : 'actorShare')),
    );
  });

  test('holds what the new half-life leaves of them', async () => {
    const store = newStore(engine);
    const gate = await store.open();
    await gate.recordMany(times(1000, { ...light, at: START - DAY }));
    await gate.record(light);
    await gate.setPolicy({ halfLifeMs: DAY });
    expect(kindsOf(await gate.recordMany(times(3000, light)))).toMatchObject({ folded: 2499 });
  });
});

describe('a write reads no more', () => {
  const light = { ...CLICK, actorId: 'a', weight: 0.00001 };

  async function bytesRead(before, measured) {
    const inside = await openInside(newStore());
    await before(inside.gate);
    const answers = [];
    inside.intercept = (_, send) => answers[answers.push(send()) - 1];
    await measured(inside.gate);
    inside.intercept = (_, send) => send();
    return JSON.stringify(answers).length;
  }

  test("as an actor's light events grow", async () => {
    const after = (count) =>
      bytesRead(
        (gate) => gate.recordMany(times(count, light)).then(() => gate.record(light)),
        (gate) => gate.record(light),
      );
    expect(await after(2200)).toBeLessThan(1.5 * (await after(200)));
  });

  test("of an actor's earlier events for many new ones than for one", async () => {
    const adding = (count) =>
      bytesRead(
        (gate) => gate.recordMany(times(300, light)),
        (gate) => gate.recordMany(times(count, light)),
      );
    expect(await adding(100)).toBeLessThan(1.5 * (await adding(1)));
  });

  test("of a vote's comment for many repeats of the vote than for one", async () => {
    const vote = { requestId: 'r', signal: 'correction', metadata: 'x'.repeat(30_000) };
    const repeating = (count) =>
      bytesRead(
        (gate) =>
          gate
            .serve({ requestId: 'r', profileId: 'bot', targetIds: ['doc'] })
            .then(() => gate.vote(vote)),
        (gate) => Promise.all(times(count, () => gate.vote(vote))),
      );
    expect(await repeating(20)).toBeLessThan(2.5 * (await repeating(1)));
  });
});

test.each([
  ['log.csv', 'profileId,targetId,signal\np,t,correction\np,"', 'x'],
  ['log.csv', 'profileId,targetId,signal\np,t,correction\np,t,correction', ','],
  ['log.jsonl', '{"profileId":"p","targetId":"t","signal":"correction"}\n{"targetId":"', 'x'],
])('a row with no end in %s is refused within a 256 MB heap', async (name, start, filler) => {
  const path = join(newFolder(), name);
  writeFileSync(path, start + filler.repeat(60e6));
  const result = await runNode([HEAP_CAP, CLI, 'import', path, '--db', ':memory:']);
  expect(result).toMatchObject({ status: 1, stderr: expect.stringMatching(/longer than 4194304/) });
});
