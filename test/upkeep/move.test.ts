import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { TOKENS } from '../../src';
import { FailingSqlAccess } from '../../src/testing';
import { cliInThisProcess, cliJsonInThisProcess } from '../support/cli-in-this-process';
import { containerFor } from '../support/container';
import { emptyStore } from '../support/empty-stores';
import { fileWith } from '../support/imports';
import { CLI, cliJson } from '../support/processes';
import { crowd, DOWN, on, QUERY, SKIP, UP, USE } from '../support/ranking';
import {
  collect,
  DAY,
  EMPTY,
  ENGINES,
  failure,
  near,
  newStore,
  START,
  times,
} from '../support/stores';

const [namespace, profileId] = ['default', 'bot'];
const UNRATED = { alpha: 1, beta: 1 };

const posteriorOf = (gate, targetId) => gate.posterior({ profileId, targetId });
const eventsOf = (gate, more) => collect(gate.exportEvents({ namespace, ...more }));
async function standingOf(gate, targetId, query = QUERY) {
  const [{ reasons, posterior }] = await gate.rank([targetId], { profileId, id: String, query });
  return { ...reasons, ...posterior };
}

/** Four weeks of clicks that fill the cap of `old`, and votes of each kind. */
async function withHistory(store) {
  const gate = await store.open();
  for (let day = 0; day < 28; day++) {
    await gate.recordMany(
      crowd(8, on('old', day % 4 ? USE : SKIP, { query: `${QUERY} ${day % 3}` }), day),
    );
    store.clock.advance(DAY);
  }
  await gate.serve({
    requestId: 'r',
    profileId,
    actorId: 'asker',
    query: QUERY,
    targetIds: ['old', 'other'],
  });
  await gate.vote({ requestId: 'r', signal: DOWN });
  await gate.vote({
    requestId: 'r',
    signal: 'correction',
    targetIds: ['old'],
    actorId: 'reviewer',
    metadata: 'No.',
  });
  await gate.recordMany([
    on('old', DOWN, { actorId: 'a', query: QUERY }),
    on('old', UP, { actorId: 'a', query: QUERY }),
    on('old', UP, { id: 'anonymous' }),
  ]);
  return gate;
}

describe.each(ENGINES)('on %s', (engine) => {
  test('a renamed target ranks as it did, and history reads as before', async () => {
    const store = emptyStore(engine);
    const gate = await withHistory(store);
    const history = async () =>
      (await gate.history({ profileId, targetId: 'old' }, { limit: 999 })).events;
    const told = async () => [await gate.report({ profileId }), await gate.questions()];
    const [standing, events, logged, before] = [
      await standingOf(gate, 'old'),
      await eventsOf(gate),
      await history(),
      await told(),
    ];

    expect(await gate.move({ moves: [{ from: 'old', to: ['new'] }] })).toMatchObject({ keys: 1 });
    expect(await standingOf(gate, 'new')).toEqual(near(standing));
    expect(await standingOf(gate, 'old')).toEqual({ ...UNRATED, mean: 0.5, implicitMass: 0 });
    expect((await gate.top({ profileId })).map(({ targetId }) => targetId)).not.toContain('old');
    expect(await told()).toEqual(before);
    expect((await eventsOf(gate)).filter(({ signal }) => !/reset|moved/.test(signal))).toEqual(
      events,
    );
    expect(await history()).toEqual([expect.objectContaining({ signal: 'reset' }), ...logged]);
    expect(await gate.rebuild()).toMatchObject({ repaired: 0 });

    await gate.prune({ before: START + 10 * DAY });
    expect(await gate.verify()).toEqual({ ok: true, problems: [] });
    await gate.erase({ namespace });
    expect(await store.rowCounts()).toEqual(EMPTY);
  });

  test('ids can shift along, and a split that is merged again counts nothing twice', async () => {
    const gate = await emptyStore(engine).open();
    await gate.recordMany([
      on('a', UP),
      ...times(4, on('a', USE)),
      on('b', DOWN, { actorId: 'x' }),
      on('c', DOWN, { actorId: 'x' }),
    ]);
    const moves = [
      { from: 'a', to: ['b', 'd'] },
      { from: 'b', to: ['c'] },
    ];
    await gate.move({ profileId, id: 'shift', moves });
    expect(await gate.move({ profileId, id: 'shift', moves: moves.toReversed() })).toMatchObject({
      applied: false,
    });
    await expect(gate.move({ id: 'shift', moves })).rejects.toMatchObject(failure('ID_CONFLICT'));
    await gate.move({ moves: ['b', 'd'].map((from) => ({ from, to: ['e'] })) });
    expect(await gate.posteriors({ profileId, targetIds: ['a', 'b', 'c', 'e'] })).toMatchObject([
      UNRATED,
      UNRATED,
      { alpha: 1, beta: 2.5 },
      near({ alpha: 2.9, beta: 1 }),
    ]);
  });

  test('a merge keeps the cap and the shares', async () => {
    const gate = await emptyStore(engine).open();
    const from = times(4, String);
    await gate.recordMany(
      from.flatMap((id) => [...times(3, on(id, USE, { actorId: 'x' })), ...times(9, on(id, SKIP))]),
    );
    await gate.move({ moves: from.map((id) => ({ from: id, to: ['all'] })) });
    expect(await posteriorOf(gate, 'all')).toMatchObject(near({ alpha: 1.3, implicitMass: 1.5 }));
  });

  test('after a reset, a late reaction has no weight, in any profile and in a copy', async () => {
    const store = emptyStore(engine);
    const gate = await store.open();
    const serve = (target, requestId) =>
      target.serve({ requestId, profileId, targetIds: ['page', 'other'] });
    const kindsAfter = async (target, requestId) =>
      [
        ...(await target.used({ requestId, targetIds: ['other'] })),
        ...(await target.vote({ requestId, signal: DOWN })),
      ].map(({ kind }) => kind);
    await serve(gate, 'before');
    await serve(gate, 'also before');
    await gate.serve({ requestId: 'erased', actorId: 'gone', targetIds: [] });
    await gate.record({ ...on('page', DOWN), namespace: 'tenant' });
    await gate.reset({ targetIds: ['page'] });
    await gate.erase({ namespace, actorId: 'gone' });
    const copy = newStore(engine);
    await gate.copyTo(copy.options);

    for (const target of [gate, await copy.open()]) {
      expect(await kindsAfter(target, 'before')).toEqual([
        'forcedZero',
        'folded',
        'forcedZero',
        'folded',
      ]);
      expect(await posteriorOf(target, 'page')).toMatchObject(UNRATED);
      await serve(target, 'after');
      expect(await kindsAfter(target, 'after')).toEqual(times(4, 'folded'));
    }
    expect(
      await gate.posterior({ namespace: 'tenant', profileId, targetId: 'page' }),
    ).toMatchObject({ beta: 2.5 });
  });

  test('an erase follows what was moved', async () => {
    const store = emptyStore(engine);
    const gate = await withHistory(store);
    await gate.move({ moves: [{ from: 'old', to: ['a', 'b'] }] });
    await gate.move({ moves: [{ from: 'a', to: ['c', 'a'] }] });
    const { alpha, beta } = await posteriorOf(gate, 'c');
    expect(await gate.erase({ namespace, id: 'anonymous' })).toMatchObject({ events: 5 });
    await gate.erase({ namespace, actorId: 'asker' });
    for (const targetId of ['a', 'b', 'c'])
      expect(await posteriorOf(gate, targetId)).toMatchObject(
        near({ alpha: alpha - 1.5, beta: beta - 1.5 }),
      );
    expect(JSON.stringify(await store.dump())).not.toMatch(/[":]asker"/);
    expect((await eventsOf(gate, { actorId: 'reviewer' })).map(({ query }) => query)).toEqual(
      times(5, undefined),
    );
    await gate.erase({ namespace, targetId: 'old' });
    expect(await posteriorOf(gate, 'b')).toMatchObject(near({ alpha: alpha - 1.5 }));
    expect(await gate.verify()).toEqual({ ok: true, problems: [] });
  });

  test.each(['the library', 'the commands'])(
    'an export that is imported again by %s respects moves and resets',
    async (way) => {
      const store = emptyStore(engine);
      const gate = await withHistory(store);
      await gate.move({
        moves: [
          { from: 'old', to: ['other', 'new'] },
          { from: 'other', to: ['old'] },
        ],
      });
      await gate.vote({ requestId: 'r', signal: UP });
      await gate.recordMany(times(2, on('old', USE, { at: START, query: QUERY })));
      await gate.reset({ targetIds: ['new'] });
      await gate.record(on('new', DOWN, { at: START }));
      await gate.serve({ requestId: 'empty', targetIds: [] });
      await gate.vote({ requestId: 'empty', signal: DOWN });

      const destination = newStore(engine);
      destination.clock.set(store.clock.now());
      const imported = await destination.open();
      const { stdout } = await cliInThisProcess(['export', ...store.cliFlags, '--all-namespaces']);
      const importAll = () =>
        way === 'the library'
          ? imported.importEvents(gate.exportEvents({ namespace }))
          : cliJsonInThisProcess([
              'import',
              fileWith(stdout, 'log.jsonl'),
              ...destination.cliFlags,
            ]);
      const { read } = await importAll();
      expect(await importAll()).toMatchObject({ read, deduped: read });
      for (const targetId of ['old', 'other', 'new'])
        expect(await standingOf(imported, targetId)).toEqual(
          near(await standingOf(gate, targetId)),
        );
      expect(await imported.verify()).toEqual({ ok: true, problems: [] });
    },
  );

  describe('a move that is cut short and run again ends as one that was not', () => {
    const moves = times(600, (index) => ({ from: `t${index}`, to: [`t${index + 1}`] }));
    const targetIds = times(601, (index) => `t${index}`);
    // Every seventh has no feedback, so its key is first made by the move itself.
    const events = targetIds.flatMap((id, index) =>
      times(index % 7, (n) => on(id, n % 2 ? UP : USE)),
    );
    async function resultOf(store, run) {
      const gate = await store.open();
      await gate.recordMany(events);
      await run(gate);
      expect(await gate.verify()).toEqual({ ok: true, problems: [] });
      return [await gate.posteriors({ profileId, targetIds }), await store.rowCounts()];
    }
    const results = new Map();
    async function whole(id) {
      if (!results.has(id))
        results.set(id, await resultOf(emptyStore(engine), (gate) => gate.move({ id, moves })));
      return results.get(id);
    }

    test.each(['v2', undefined])('after any unit, with the id %p', async (id) => {
      const store = emptyStore(engine);
      const result = await resultOf(store, async () => {
        const container = await containerFor(store);
        const inner = await container.getAsync(TOKENS.SqlAccess);
        const failing = new FailingSqlAccess(inner);
        let unitsLeft;
        const atomicUnit = (work) => (
          unitsLeft-- === 0 && failing.failNext(),
          failing.atomicUnit(work)
        );
        (await container.rebind(TOKENS.SqlAccess)).toConstantValue({ atomicUnit });
        const gate = await container.getAsync(TOKENS.FoldGate);
        let runs = 0;
        do unitsLeft = runs++;
        while (
          await gate.move({ id, moves }).then(
            () => false,
            ({ code }) => code === 'STORAGE',
          )
        );
        expect(runs).toBeGreaterThan(6);
      });
      expect(result).toEqual(await whole(id));
    });

    test('by a kill', async () => {
      const [store, path] = [emptyStore(engine), fileWith(JSON.stringify(moves), 'moves.json')];
      const result = await resultOf(store, async () => {
        const args = ['move', path, ...store.cliFlags];
        const child = spawn(process.execPath, [CLI, ...args]);
        const copies = 'select seq from foldgate_events where moved_from is not null limit 1';
        while ((await store.query(copies)).length === 0);
        child.kill('SIGKILL');
        await once(child, 'exit');
        expect(await store.query('select stage from foldgate_moves')).toEqual([
          { stage: 'copying' },
        ]);
        expect(await cliJson(args)).toMatchObject({ applied: true, keys: 0 });
      });
      expect(result).toEqual(await whole('v2'));
    });
  });

  test('two runs of one move at once apply it once', async () => {
    const store = emptyStore(engine);
    const gates = [await store.open(), await store.open()];
    await gates[0].recordMany([on('a', UP), on('a', USE)]);
    const moves = [
      { from: 'a', to: ['b'] },
      { from: 'b', to: ['c'] },
    ];
    await Promise.all(gates.map((gate) => gate.move({ profileId, id: 'once', moves })));
    expect(await gates[0].posteriors({ profileId, targetIds: ['a', 'b', 'c'] })).toMatchObject([
      UNRATED,
      { alpha: 2.6 },
      UNRATED,
    ]);
  });

  test('a reaction that names an erased target counts for the others', async () => {
    const gate = await emptyStore(engine).open();
    await gate.serve({ requestId: 'r', profileId, targetIds: ['kept', 'gone'] });
    await gate.erase({ namespace, targetId: 'gone' });
    const named = { requestId: 'r', targetIds: ['gone', 'kept'] };
    const counted = [{ targetId: 'kept', kind: 'folded' }];
    expect(await gate.used({ ...named, scorerRunId: 'run' })).toMatchObject(counted);
    expect(await gate.vote({ ...named, signal: UP })).toMatchObject(counted);
    await expect(gate.used({ requestId: 'r', targetIds: ['gone', 'typo'] })).rejects.toMatchObject(
      failure('NOT_FOUND'),
    );
  });
});

describe('a move', () => {
  const to = (from, ...targets) => ({ from, to: targets });

  test('counts only keys that had feedback, and copies only what stands and fits', async () => {
    const gate = await emptyStore().open();
    await gate.recordMany([
      ...[DOWN, UP].map((signal) => on('a', signal, { actorId: 'changed' })),
      ...[DOWN, 'retraction'].map((signal) => on('a', signal, { actorId: 'withdrew' })),
      ...times(2, on('a', USE)),
      ...times(14, on('b', SKIP)),
      on('dropped', UP),
    ]);
    const moves = [to('a', 'b'), to('unknown', 'b'), to('dropped')];
    expect(await gate.move({ profileId, moves })).toEqual({ applied: true, keys: 2, events: 2 });
    expect((await eventsOf(gate, { targetId: 'b' })).slice(14)).toMatchObject([
      { signal: 'moved', moved: { from: 'a', signal: UP } },
      { signal: 'moved', moved: { from: 'a', signal: USE }, massAfter: expect.closeTo(1.5, 9) },
    ]);
    expect(await eventsOf(gate, { targetId: 'unknown' })).toEqual([]);
    const upvotes = await collect(gate.exportEvents({ namespace }, { signal: UP }));
    expect(upvotes.map(({ targetId }) => targetId)).toEqual(['a', 'dropped']);
  });

  test('copies events in their order of arrival, whichever key they were on', async () => {
    const gate = await emptyStore().open();
    await gate.recordMany([on('a', SKIP), ...times(14, on('b', USE)), ...times(9, on('a', SKIP))]);
    await gate.move({ moves: [to('a', 'c'), to('b', 'c')] });
    expect(await posteriorOf(gate, 'c')).toMatchObject(near({ alpha: 2.4, beta: 1.1 }));
  });

  test('with a profile leaves the others alone', async () => {
    const gate = await emptyStore().open();
    const other = { profileId: 'other', targetId: 'a' };
    await gate.recordMany([on('a', UP), { ...other, signal: UP }]);
    expect(await gate.move({ profileId, moves: [to('a', 'b')] })).toMatchObject({ keys: 1 });
    expect(await gate.posterior(other)).toMatchObject({ alpha: 2.5 });
  });

  test('is known by its id and its pairs, in any order', async () => {
    const gate = await emptyStore().open();
    const isApplied = async (id, ...moves) => (await gate.move({ id, moves })).applied;
    expect(await isApplied('first', to('a', 'b', 'c'))).toBe(true);
    expect(await isApplied('first', to('a', 'c', 'b'))).toBe(false);
    expect(await isApplied('second', to('a', 'b', 'c'))).toBe(true);
    await expect(isApplied('first', to('a', 'b'))).rejects.toMatchObject(
      failure('ID_CONFLICT', /"first" is already used for other moves/),
    );
  });

  test.each([
    ['a reset starts again', [to('a')], UNRATED],
    ['a move goes on', [to('a', 'b'), to('c')], { alpha: 2.5 }],
  ])('that failed at its end, and is sent again: %s', async (_, moves, expected) => {
    const store = emptyStore();
    const gate = await store.open();
    await gate.record(on('a', DOWN));
    const allow = await store.refuse('delete', 'foldgate_moves', 'true');
    await expect(gate.move({ moves })).rejects.toMatchObject(failure('STORAGE'));
    await allow();
    await gate.record(on('a', UP));
    await gate.move({ moves });
    expect(await posteriorOf(gate, 'a')).toMatchObject(expected);
  });

  test('takes more keys than one page holds', async () => {
    const gate = await emptyStore().open();
    await gate.recordMany(times(2001, (index) => on(`a${index}`, USE)));
    const moves = times(2001, (index) => to(`a${index}`, `b${index}`));
    expect(await gate.move({ moves })).toMatchObject({ keys: 2001, events: 2001 });
  });
});

describe('the commands', () => {
  async function moved(text) {
    const store = emptyStore();
    const gate = await store.open();
    await gate.recordMany([on('7', UP), on('b', DOWN)]);
    const before = await store.dump();
    const path = fileWith(text, 'moves');
    const run = () => cliInThisProcess(['move', path, ...store.cliFlags]);
    return { ...(await run()), run, gate, store, before };
  }

  test.each([
    ['from,to\n7,x\n7,y\n'],
    ['\ufeffRe-chunking\r\n\r\nTo;From;Note\r\nx;7;\r\n\r\ny;7;split\r\n'],
    ['from\tto\n7\t["x","y"]\n'],
    ['{"from":7,"to":["x","y"]}\n'],
  ])('move reads %j, and applies it once', async (text) => {
    const { stdout, run, gate } = await moved(text);
    expect(stdout).toBe('1 key started afresh, and 2 events moved.\n');
    expect((await run()).stdout).toMatch(/applied before/);
    expect(await gate.posteriors({ profileId, targetIds: ['7', 'x', 'y'] })).toMatchObject([
      UNRATED,
      { alpha: 2.5 },
      { alpha: 2.5 },
    ]);
  });

  test.each([
    ['from,to\n7,x\nb,\n', /line 3: "to" is empty/],
    ['from,to\n7,x\n\n,y\n', /line 4: from is missing/],
    [`from,to\n7,x\nb,${'y'.repeat(600)}\n`, /line 3: to\[0\] is longer/],
    ['from,to\n7,x\nb,y,z\n', /line 3: it has 3 cells/],
    ['old,new\n7,x\n', /no column for "from".*"from" and "to"/],
    ['from,to\n', /no moves/],
  ])('a bad file of moves changes nothing: %#', async (text, message) => {
    const { status, stderr, store, before } = await moved(text);
    expect([status, stderr]).toEqual([1, expect.stringMatching(message)]);
    expect(await store.dump()).toEqual(before);
  });

  test('reset takes several targets', async () => {
    const { store, gate, stderr } = await moved('from,to\nnone,other\n');
    expect(stderr).toMatch(/no feedback left to move/);
    const { stdout } = await cliInThisProcess([
      'reset',
      ...store.cliFlags,
      '--target',
      '7',
      '--target',
      'b',
    ]);
    expect(stdout).toBe('2 keys started afresh.\n');
    expect(await gate.top({ profileId })).toEqual([]);
  });
});
