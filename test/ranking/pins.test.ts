import { emptyStore } from '../support/empty-stores';
import { cli, cliJson } from '../support/processes';
import {
  crowd,
  DOWN,
  established,
  HITS,
  idsOf,
  inMemory,
  on,
  QUERY,
  rankingOn,
  UP,
  USE,
} from '../support/ranking';
import { DAY, ENGINES, failure, newStore, START, times } from '../support/stores';

const namespace = 'default';
const of = (targetId, query, more) => ({ profileId: 'bot', targetId, query, ...more });
const topOf = async ({ show }, ...args) => idsOf((await show(...args)).ranked).join(' ');
const UNCHANGED = 't1 t2 t3 t4 t5';
const listed = async (gate, scope) =>
  (await gate.pins(scope))
    .map(({ profileId, kind, targetId }) => `${profileId} ${kind} ${targetId}`)
    .sort();

describe.each(ENGINES)('on %s', (engine) => {
  test('a pin, a hide and an unpin reach another gate by its next search', async () => {
    const store = emptyStore(engine);
    const [editor, other] = [await store.open(), rankingOn(await store.open())];
    expect(await topOf(other, QUERY)).toBe(UNCHANGED);

    expect(await editor.pin(of('t9', 'Password, reset!'))).toEqual({ added: true });
    expect(await editor.pin(of('t9', 'reset password'))).toEqual({ added: false });
    await editor.pin(of('t7', 'password'));
    await editor.pin(of('absent', 'password'));
    await editor.hide(of('t2'));
    expect(await topOf(other, `${QUERY} please`)).toBe('t7 t9 t1 t3 t4');
    expect(await topOf(other, 'password rules')).toBe('t7 t1 t3 t4 t5');
    expect(await topOf(other, undefined)).toBe('t1 t3 t4 t5 t6');
    for (const elsewhere of [{ profileId: 'other' }, { namespace: 'other' }])
      expect(await topOf(other, QUERY, elsewhere)).toBe(UNCHANGED);

    await editor.hide(of('t7', 'password'));
    expect(await topOf(other, QUERY)).toBe('t9 t1 t3 t4 t5');
    expect(await editor.unpin(of('t7', 'PASSWORD'))).toEqual({ removed: 2 });
    expect(await editor.unpin(of('t9'))).toEqual({ removed: 0 });
    expect(await editor.unpin(of('t2'))).toEqual({ removed: 1 });
    expect(await topOf(other, QUERY)).toBe('t9 t1 t2 t3 t4');
    expect((await editor.pins())[0]).toEqual({
      namespace,
      ...of('t9', 'Password, reset!'),
      kind: 'pin',
      at: START,
    });
  });

  test('editors who add the same pin at once add it once', async () => {
    const store = emptyStore(engine);
    const gates = [await store.open(), await store.open()];
    const results = await Promise.all(times(8, (index) => gates[index % 2].pin(of('t9', 'reset'))));
    expect(results.filter(({ added }) => added)).toHaveLength(1);
  });

  test('pins follow move and copy, outlast reset and prune, and go with an erased target', async () => {
    const store = emptyStore(engine);
    const gate = await store.open();
    await gate.pin(of('a', 'secret words'));
    await gate.hide(of('b'));
    await gate.pin(of('a', 'x', { profileId: 'other' }));
    await gate.pin(of('a', 'x', { namespace: 'other' }));
    const swap = {
      id: 'swap',
      profileId: 'bot',
      moves: [
        { from: 'a', to: ['b', 'c'] },
        { from: 'b', to: ['a'] },
      ],
    };
    for (let round = 0; round < 2; round++) await gate.move(swap);
    expect(await listed(gate)).toEqual(['bot hide a', 'bot pin b', 'bot pin c', 'other pin a']);
    await gate.move({ moves: ['a', 'b', 'c'].map((from) => ({ from, to: ['t9'] })) });
    const merged = ['bot hide t9', 'bot pin t9', 'other pin t9'];
    expect(await listed(gate)).toEqual(merged);

    store.clock.advance(DAY);
    await gate.reset({ targetIds: ['t9'] });
    await gate.prune({ before: store.clock.now() });
    await gate.erase({ namespace, actorId: 'someone' });
    await gate.erase({ namespace, targetId: 't9' }, { dryRun: true });
    const copy = newStore();
    expect(await gate.copyTo(copy.options)).toMatchObject({ pins: 4 });
    for (const each of [gate, await copy.open()]) {
      expect(await listed(each)).toEqual(merged);
      expect(await topOf(rankingOn(each), 'x', { profileId: 'other' })).toBe('t9 t1 t2 t3 t4');
    }

    await gate.erase({ namespace, targetId: 't9' });
    expect([await listed(gate), await listed(gate, { namespace: 'other' })]).toEqual([
      [],
      ['bot pin a'],
    ]);
    expect(JSON.stringify(await store.dump())).not.toContain('secret');
    expect(await topOf(rankingOn(gate), 'x', { profileId: 'other' })).toBe(UNCHANGED);
  });

  test('the command pins, hides, lists and unpins', async () => {
    const store = emptyStore(engine);
    const world = rankingOn(await store.open());
    const run = (name, target, ...more) =>
      cli([name, ...store.cliFlags, '--profile', 'bot', '--target', target, ...more]);
    await Promise.all([run('pin', 't9', '--query', 'reset\u001b[2J'), run('hide', 't1')]);
    expect(await topOf(world, `${QUERY} \u001b[2J`)).toBe('t9 t2 t3 t4 t5');
    const [table, json] = await Promise.all([
      cli(['pins', ...store.cliFlags]),
      cliJson(['pins', ...store.cliFlags]),
    ]);
    expect(table.stdout).toMatch(/bot +t1 +hide +\(every query\)/);
    expect(table.stdout).not.toContain('\u001b');
    expect(json).toEqual(await world.gate.pins());
    expect(await Promise.all([run('unpin', 't1'), run('unpin', 't9')])).toMatchObject([
      { status: 0 },
      { status: 1, stderr: expect.stringContaining('was not pinned or hidden') },
    ]);
  });
});

test.each([0, 0.3, 1e308])(
  'pins hold against any feedback, at an influence of %d',
  async (influence) => {
    const { gate, rank } = await inMemory();
    await gate.recordMany([
      ...crowd(9, on('t9', DOWN, { query: QUERY })),
      ...crowd(9, on('t2', UP, { query: QUERY })),
    ]);
    await gate.pin(of('t9', 'reset'));
    await gate.pin(of('t8', 'reset'));
    await gate.hide(of('t2', 'reset'));
    const ranked = await rank(QUERY, { influence, explore: { seed: 1 } });
    expect(ranked.slice(0, 3)).toMatchObject([
      { targetId: 't8', basePosition: 8, reasons: { pinned: expect.any(Number) } },
      { targetId: 't9', basePosition: 9 },
      { targetId: 't1' },
    ]);
    expect(idsOf(ranked)).not.toContain('t2');
    expect(ranked).toEqual(ranked.toSorted((a, b) => b.score - a.score));
  },
);

test("beside a pin, clicks still do not hide the retriever's first result", async () => {
  const world = await inMemory();
  await world.gate.recordMany(
    HITS.slice(1, 5).flatMap(({ id }) => crowd(15, on(id, USE, { query: QUERY }))),
  );
  await world.gate.pin(of('t9', 'reset'));
  expect([
    await topOf(world, QUERY, { limit: 3 }),
    await topOf(world, QUERY, { limit: 2 }),
  ]).toEqual(['t9 t2 t1', 't9 t1']);
});

test('a use of a pinned target teaches trust nothing', async () => {
  const { gate, show } = await inMemory();
  await gate.pin(of('t9', 'reset'));
  const before = (await gate.report({ profileId: 'bot' })).trust;
  for (let person = 0; person < 12; person++)
    await gate.used({ requestId: (await show(QUERY)).requestId, targetIds: ['t9'] });
  expect((await gate.report({ profileId: 'bot' })).trust).toEqual(before);
});

test('a stored list is given again without what has been hidden since', async () => {
  const world = await inMemory();
  await world.show(QUERY, { requestId: 'r' });
  await world.gate.hide(of('t2'));
  expect(await topOf(world, QUERY, { requestId: 'r' })).toBe('t1 t3 t4 t5');
});

test.each([
  ['pin', undefined, /query is missing/],
  ['hide', ' \n', /query must not be blank/],
  ['unpin', 'x'.repeat(1025), /limit of 1024 bytes/],
])('%s refuses a query that names no words, or too many', async (method, query, message) => {
  const { gate } = await inMemory();
  await expect(gate[method](of('t1', query))).rejects.toMatchObject(
    failure('INVALID_INPUT', message),
  );
});

test.each(ENGINES)('on %s, a request says why its list was as it was', async (engine) => {
  const store = emptyStore(engine);
  const { gate, show } = rankingOn(await store.open());
  await established(gate);
  await gate.recordMany([
    ...crowd(2, on('t4', USE, { query: 'do I reset my password' }), 'ann'),
    on('t1', DOWN, { query: QUERY }),
  ]);
  await show(QUERY, { requestId: 'r', limit: 3 });
  await gate.hide(of('t2'));

  expect((await gate.explainRequest({ requestId: 'r' })).targets).toMatchObject([
    {
      targetId: 't4',
      position: 1,
      basePosition: 4,
      now: { events: times(2, { query: 'do I reset my password' }) },
    },
    { targetId: 't2', position: 2, basePosition: 2, now: { position: null } },
    { targetId: 't1', position: 3, basePosition: 1, now: { areVotesConfirmed: false } },
  ]);
  const explain = (...more) =>
    cli(['explain', ...store.cliFlags, '--now', '2025-01-01T00:00Z', ...more]);
  const [found, unknown, vague] = await Promise.all([
    explain('--request', 'r'),
    explain('--request', 'x'),
    explain(),
  ]);
  expect(found.stdout).toMatch(
    /"t4" was shown in place 1\. Your search had it in place 4\.\s+People used it for this question or similar ones\..*"ann-1" used it for "do I reset my password".*has since hidden it.*People voted against it.*Too few people/s,
  );
  expect([unknown.stderr, vague.stderr]).toEqual([
    expect.stringContaining('has no request "x"'),
    expect.stringContaining('or --request'),
  ]);
});
