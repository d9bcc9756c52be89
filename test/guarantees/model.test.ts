import fc from 'fast-check';
import { emptyStore } from '../support/empty-stores';
import { ADAPTERS, collect, DAY, near, IS_SOAKING, START, times } from '../support/stores';
import { Model } from './model';

const RUNS = IS_SOAKING ? 400 : 10;
const SEED = Number(process.env.FOLDGATE_SEED ?? 20250101);

const pick = fc.constantFrom;
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const namespace = pick('default', 'default', 'default', 'other');
const key = { namespace, profileId: pick('p', 'p', 'q'), targetId: pick('a', 'a', 'b') };
const KEYS = ['default', 'other'].flatMap((namespace) =>
  ['p', 'q'].flatMap((profileId) =>
    ['a', 'b'].map((targetId) => ({ namespace, profileId, targetId })),
  ),
);
const actorId = pick('x', 'y');
/** How long ago: now, equal and late times, and a sender whose clock is fast. */
const age = pick(0, 0, 0, 1, DAY, 7 * DAY, 90 * DAY, -120_000);
const implicit = pick('implicit_positive', 'implicit_negative');
const claim = maybe(
  fc.record({ scorerRunId: pick('r1', 'r2'), serveLedgerId: pick('s1', 's2', 's3') }),
);
const weight = maybe(pick(0.01, 0.4, 1.5));
const id = maybe(fc.nat(25).map(String));
const query = maybe(pick('how', 'why'));
const event = fc.oneof(
  fc.record({ ...key, age, id, query, weight, signal: implicit, actorId: maybe(actorId) }),
  fc.record({
    ...key,
    age,
    id,
    query,
    signal: pick('explicit_positive', 'explicit_negative', 'correction'),
    actorId: maybe(actorId),
  }),
  fc.record({ ...key, age, signal: pick('retraction', 'explicit_positive'), actorId }),
);

const EMBEDDINGS = { how: [1, 2, 3], why: [1, 3, 2] };
const dated = ({ age, ...rest }, { clock }) => ({
  ...rest,
  at: clock.now() - age,
  ...(rest.query && { embedding: EMBEDDINGS[rest.query] }),
});
const answer = (promise) => promise.catch((error) => error.code ?? error);

function expectSame(actual, expected) {
  if (typeof expected === 'string') return expect(actual).toBe(expected);
  expect([actual].flat()).toMatchObject(
    expected.map(({ kind, reason, ...numbers }) => ({
      kind,
      ...(reason && { reason }),
      ...near(numbers),
    })),
  );
}

async function recordMany(events, world) {
  const inputs = events.map((each) => dated(each, world));
  expectSame(
    await answer(world.gate.recordMany(inputs)),
    world.model.write(inputs, world.clock.now()),
  );
}

function recentRequest(index, { everServed }) {
  const recent = everServed.slice(-6);
  const { namespace, requestId = 'unknown' } = recent[index % recent.length] ?? {};
  return { namespace, requestId };
}

/** Each step: what it is drawn from, and how it runs on both the gate and the model. */
const STEPS = {
  recordMany: [fc.array(event, { maxLength: 6 }), recordMany],
  flood: [
    fc.record({ ...key, age, query, signal: implicit, actorId: maybe(actorId) }),
    (each, world) => recordMany(times(9, each), world),
  ],
  recordAtOnce: [
    fc.array(event, { maxLength: 6 }),
    async (events, world) => {
      const inputs = events.map((each) => dated(each, world));
      const answers = await Promise.all(inputs.map((input) => answer(world.gate.record(input))));
      inputs.forEach((input, index) =>
        expectSame(answers[index], world.model.write([input], world.clock.now())),
      );
    },
  ],
  applyFoldGate: [
    fc.record({ ...key, age, weight, claim }),
    async (drawn, world) => {
      const input = dated(drawn, world);
      const bare = { ...input, signal: 'implicit', isBare: true, isPlain: true };
      expectSame(
        await answer(world.gate.applyFoldGate(input)),
        world.model.write([bare], world.clock.now()),
      );
    },
  ],
  applyAndAppend: [
    fc.record({
      ...key,
      age,
      weight,
      claim,
      signal: implicit,
      mode: pick('nominal', 'forcedZero'),
    }),
    async (drawn, world) => {
      const input = dated(drawn, world);
      expectSame(
        await answer(world.gate.applyFoldGateAndAppendEvent(input)),
        world.model.write([{ ...input, isPlain: true }], world.clock.now()),
      );
    },
  ],
  serve: [
    fc.record({
      namespace,
      age,
      profileId: maybe(key.profileId),
      actorId: maybe(actorId),
      query,
      targetIds: fc.array(key.targetId, { minLength: 1, maxLength: 4 }),
    }),
    async (drawn, world) => {
      const input = dated(drawn, world);
      const at = Math.min(input.at, world.clock.now());
      const served = await answer(world.gate.serve(input));
      if (at < world.model.cut) return expect(served).toBe('BEFORE_RETENTION');
      const serves = served.map((serve) => ({ ...input, ...serve, at }));
      world.model.serves.push(...serves);
      world.everServed.push(...serves);
    },
  ],
  importRequest: [
    fc.record({
      namespace,
      age,
      profileId: key.profileId,
      actorId: maybe(actorId),
      query,
      shown: fc.array(key.targetId, { minLength: 1, maxLength: 4 }),
      used: fc.array(key.targetId, { maxLength: 2 }),
    }),
    async (drawn, world) => {
      const { gate, model, clock, everServed } = world;
      const row = { ...dated(drawn, world), requestId: `imported-${everServed.length}` };
      const { namespace, requestId } = row;
      const at = Math.min(row.at, clock.now());
      const counts = await gate.importRequests([row]);
      if (at < model.cut) return expect(counts).toMatchObject({ skipped: 1, imported: 0 });
      expect(await gate.importRequests([row])).toMatchObject({ deduped: 1, imported: 0 });

      const serves = (await gate.ungraded({ namespace, limit: 10_000 }))
        .filter((serve) => serve.requestId === requestId)
        .map((serve) => ({ ...serve, ...row, at }));
      expect(serves.map(({ targetId }) => targetId)).toEqual(row.shown);
      model.serves.push(...serves);
      everServed.push(...serves);
      model.used({ namespace, requestId, targetIds: row.used });
    },
  ],
  page: [
    fc.tuple(fc.nat(), fc.record({ profileId: key.profileId, actorId: maybe(actorId), query })),
    async ([index, asking], world) => {
      const { gate, model, clock, everServed } = world;
      const { namespace, requestId: after } = recentRequest(index, world);
      const at = clock.now();
      const shown = await answer(
        gate.show(['a', 'b'], { ...asking, namespace, after, id: String, limit: 1 }),
      );
      const servesOf = (requestId) => model.serves.filter((serve) => serve.requestId === requestId);
      if (servesOf(after).length === 0) return expect(shown).toBe('NOT_FOUND');
      if (at < model.cut) return expect(shown).toBe('BEFORE_RETENTION');

      const earlier = [];
      for (let page = servesOf(after); page.length > 0; page = servesOf(page[0].after))
        earlier.push(...page);
      const { visible } = model.edited({ namespace, ...asking }, ['a', 'b'], asking.query);
      const left = visible.filter((id) => !earlier.some(({ targetId }) => targetId === id));
      expect(shown.ranked.filter(({ item }) => left.includes(item))).toHaveLength(
        Math.min(1, left.length),
      );
      const skipped = everServed.findLast(({ requestId }) => requestId === after).position;
      const served = (await gate.ungraded({ namespace, limit: 10_000 })).filter(
        ({ requestId }) => requestId === shown.requestId,
      );
      expect(served).toMatchObject(
        shown.ranked.map(({ item }) => ({ targetId: item, position: skipped + 1 })),
      );
      const serves = served.map((serve) => ({ ...serve, ...asking, at, after, skipped }));
      model.serves.push(...serves);
      everServed.push(...serves);
    },
  ],
  grade: [
    fc.tuple(
      namespace,
      pick('r1', 'r2'),
      fc.array(fc.tuple(fc.nat(), pick('used', 'ignored', 'contradicted')), { maxLength: 5 }),
    ),
    async ([namespace, scorerRunId, picks], { gate, model, everServed }) => {
      const recent = everServed.filter((serve) => serve.namespace === namespace).slice(-6);
      const graded =
        recent.length === 0
          ? []
          : picks.map(([index, grade]) => ({ serve: recent[index % recent.length], grade }));
      const grades = graded.map(({ serve, grade }) => ({
        serveLedgerId: serve.serveLedgerId,
        grade,
      }));
      expectSame(
        await answer(gate.grade({ namespace, scorerRunId, grades })),
        model.grade(scorerRunId, graded),
      );
    },
  ],
  used: [
    fc.tuple(fc.nat(), fc.array(key.targetId, { maxLength: 2 }), maybe(pick('r1', 'r2'))),
    async ([index, targetIds, scorerRunId], world) => {
      const input = { ...recentRequest(index, world), targetIds, scorerRunId };
      expectSame(await answer(world.gate.used(input)), world.model.used(input));
    },
  ],
  vote: [
    fc.tuple(
      fc.nat(),
      fc.array(
        fc.record({
          signal: pick('explicit_positive', 'correction', 'retraction'),
          targetIds: maybe(fc.array(key.targetId, { maxLength: 2 })),
          actorId: maybe(actorId),
        }),
        { maxLength: 3 },
      ),
    ),
    async ([index, votes], world) => {
      const inputs = votes.map((vote, step) => ({
        ...recentRequest(index + (step >> 1), world),
        ...vote,
      }));
      const answers = await Promise.all(inputs.map((input) => answer(world.gate.vote(input))));
      inputs.forEach((input, step) =>
        expectSame(answers[step], world.model.voteOn(input, world.clock.now())),
      );
    },
  ],
  bothSides: [
    fc.record({ ...key, ignored: pick(4, 30), clicked: pick(1, 4, 30) }),
    async ({ ignored, clicked, ...key }, world) => {
      for (let day = 0; day < 2; day++) {
        const burst = (count, signal) => times(count, { ...key, age: 0, signal });
        await recordMany(
          [...burst(ignored, 'implicit_negative'), ...burst(clicked, 'implicit_positive')],
          world,
        );
        world.clock.advance(3 * DAY);
      }
    },
  ],
  attribute: [
    fc.tuple(fc.nat(), key.profileId),
    async ([index, profileId], { gate, model }) => {
      const serve = model.serves[index % model.serves.length];
      if (!serve) return;
      const result = await gate.attribute({
        namespace: serve.namespace,
        serveLedgerId: serve.serveLedgerId,
        profileId,
      });
      expect(result).toEqual({
        attributed: !serve.profileId,
        profileId: serve.profileId ?? profileId,
      });
      if (!serve.profileId)
        Object.assign(serve, { profileId, isGraded: false, wasUsed: false, wasPassedOver: false });
    },
  ],
  move: [
    fc.record({
      namespace,
      profileId: maybe(key.profileId),
      moves: fc.array(
        fc.record({ from: key.targetId, to: fc.array(pick('a', 'b'), { maxLength: 2 }) }),
        { maxLength: 2 },
      ),
    }),
    async (input, { gate, model, clock }) =>
      expect(await gate.move(input)).toMatchObject(model.move(input, clock.now())),
  ],
  reset: [
    fc.record({ ...key, profileId: maybe(key.profileId) }),
    async ({ targetId, ...scope }, { gate, model, clock }) =>
      expect(await gate.reset({ ...scope, targetIds: [targetId] })).toMatchObject(
        model.move({ ...scope, moves: [{ from: targetId, to: [] }] }, clock.now()),
      ),
  ],
  pin: [
    fc.tuple(fc.record({ ...key, query }), pick('pin', 'hide', 'unpin')),
    async ([input, kind], { gate, model }) => {
      if (kind === 'pin') input = { ...input, query: input.query ?? 'how' };
      expect(await gate[kind](input)).toEqual(
        kind === 'unpin' ? model.unpin(input) : model.pin({ ...input, kind }),
      );
    },
  ],
  rank: [fc.record({ ...key, query }), compareRankings],
  moveClock: [
    pick(1, DAY, 20 * DAY, -1000),
    (ms, world) => {
      world.clock.advance(ms);
      world.hasGoneBack = ms < 0 || (ms < DAY && world.hasGoneBack);
    },
  ],
  prune: [
    pick(2 * DAY, 30 * DAY, 100 * DAY),
    async (age, { gate, model, clock }) => {
      const logged = model.log().length;
      model.prune(clock.now() - age);
      expect(await gate.prune({ before: clock.now() - age })).toMatchObject({
        events: logged - model.log().length,
      });
    },
  ],
  erase: [
    fc.oneof(
      fc.record({ namespace, actorId }),
      fc.record(key),
      fc.record({ ...key, actorId }, { requiredKeys: ['namespace', 'targetId'] }),
    ),
    async (selector, { gate, model }) => {
      const [logged, expected] = [model.log().length, await gate.erase(selector, { dryRun: true })];
      model.erase(selector);
      expect(await gate.erase(selector)).toEqual({
        ...expected,
        events: logged - model.log().length,
      });
    },
  ],
  rebuild: [
    pick(null),
    async (_, { gate }) => expect(await gate.rebuild()).toMatchObject({ repaired: 0 }),
  ],
  reopen: [
    pick(null),
    async (_, world) => {
      await world.gate.close();
      world.gate = await world.open();
    },
  ],
  read: [fc.record(key), (drawn, world) => compareKey({ ...drawn }, world)],
};

/** The gate's caches have seen every earlier step, and it must rank as one that has seen none. */
async function compareRankings({ namespace, profileId, query }, { gate, model, open }) {
  const options = { namespace, profileId, query, embedding: EMBEDDINGS[query], id: String };
  const other = await open();
  const [ranked, cold] = [
    await gate.rank(['a', 'b'], options),
    await other.rank(['a', 'b'], options),
  ];
  await other.close();
  expect(ranked).toMatchObject(
    cold.map(({ item, features, score }) => ({ item, features, ...near({ score }) })),
  );
  const { visible, pinned } = model.edited(options, ['a', 'b'], query);
  const items = ranked.map(({ item }) => item);
  expect([items.toSorted(), items.slice(0, pinned.length)]).toEqual([visible, pinned]);
}

async function compareKey(key, { gate, model, clock, hasGoneBack }) {
  const { targetId, ...profile } = key;
  const expected = near(model.posterior(key, clock.now()));
  const posterior = await gate.posterior(key);
  expect(posterior).toMatchObject(expected);
  expect(posterior.implicitMass).toBeLessThan(1.5 + 2e-9);
  expect(await gate.posteriors({ ...profile, targetIds: [targetId] })).toEqual([posterior]);
  // The cache misses a clamped event's move of the key's clock, which matters only while ours is behind it.
  const cached = hasGoneBack
    ? { alpha: expect.closeTo(posterior.alpha, 4), beta: expect.closeTo(posterior.beta, 4) }
    : posterior;
  expect(await gate.rank([targetId], { ...profile, id: String })).toMatchObject(
    model.edited(profile, [targetId]).visible.map(() => ({ posterior: cached })),
  );
  expect(
    (await gate.top(profile)).find((each) => each.targetId === targetId) ?? {
      ...posterior,
      alpha: 1,
      beta: 1,
    },
  ).toMatchObject(expected);

  const { events } = await gate.history(key, { limit: 10_000 });
  const told = ({ signal, isCopy, kind, reason, at, requestId, query }) => [
    isCopy ? 'moved' : signal,
    kind,
    reason,
    at,
    requestId?.replace(/^erased:.*/, 'erased'),
    query,
  ];
  expect(events.toReversed().map(told)).toEqual(model.log(key).map(told));
  const vote = model.latestVote({ ...key, actorId: 'x' });
  expect(await gate.voteOf({ ...key, actorId: 'x' })).toBe(vote?.signal ?? null);
}

const step = fc.oneof(
  ...Object.entries(STEPS).map(([name, [arbitrary]]) => fc.tuple(pick(name), arbitrary)),
);

test.each(ADAPTERS)(
  '$adapter on $engine does as the model does',
  async ({ engine, writerQueue }) => {
    const store = emptyStore(engine);
    const open = () => store.open({ writerQueue });

    const property = fc.asyncProperty(
      fc.array(step, { minLength: 1, maxLength: 80, size: 'max' }),
      async (steps) => {
        store.clock.set(START);
        const world = {
          open,
          gate: await open(),
          model: new Model(),
          clock: store.clock,
          everServed: [],
        };
        try {
          for (const [name, drawn] of steps) await STEPS[name][1](drawn, world);

          const { gate, model } = world;
          for (const each of KEYS) await compareKey(each, world);
          expect((await store.dump()).events.map(({ trace }) => trace !== null)).toEqual(
            model.log().map(({ isRemembered = false }) => isRemembered),
          );
          expect(await gate.verify()).toEqual({ ok: true, problems: [] });
          expect(await collect(gate.exportEvents({ allNamespaces: true }))).toHaveLength(
            model.log().length,
          );
          const waiting = model.serves
            .filter((serve) => serve.namespace === 'default' && !serve.isGraded)
            .sort((a, b) => a.at - b.at);
          expect(await gate.ungraded({ limit: 10_000 })).toMatchObject(
            waiting.map(({ serveLedgerId }) => ({ serveLedgerId })),
          );
          const requests = await gate.ungradedRequests({ limit: 10_000 });
          expect(requests.map(({ requestId }) => requestId)).toEqual([
            ...new Set(waiting.map(({ requestId }) => requestId)),
          ]);
        } finally {
          for (const namespace of ['default', 'other']) await world.gate.erase({ namespace });
          await world.gate.close();
          await store.query('update foldgate_settings set retained_from_ms = 0');
        }
        expect(Object.values(await store.dump()).flat()).toEqual([]);
      },
    );
    await fc.assert(property, { seed: SEED + Number(writerQueue), numRuns: RUNS });
  },
);
