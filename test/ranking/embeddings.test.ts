import { angleBetween, sketchNumbers, sketchOf } from '../../domain/questions/sketch';
import { emptyStore } from '../support/empty-stores';
import { cli } from '../support/processes';
import {
  crowd,
  HITS,
  inMemory,
  newProfile,
  on,
  OPTIONS,
  QUERY,
  rankingOn,
  USE,
} from '../support/ranking';
import { SETUPS } from '../support/setups';
import {
  CLICK,
  collect,
  DAY,
  ENGINES,
  failure,
  KEY,
  newFolder,
  newStore,
  seeded,
  times,
} from '../support/stores';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

const below = seeded(8);
const randomVector = (length = 64) => times(length, () => below(2001) - 1000);
const blend = (a, b, part) => a.map((value, index) => (1 - part) * value + part * b[index]);
const [TOPIC, ELSEWHERE] = times(2, () => randomVector());
const PARAPHRASE = { query: 'locked out of account', embedding: blend(TOPIC, randomVector(), 0.3) };
const namespace = 'default';

describe('a sketch', () => {
  const angleOf = (a, b) =>
    angleBetween(...[a, b].map((each) => Int32Array.from(sketchNumbers(sketchOf(each)))), 0);
  const dot = (a, b) => a.reduce((sum, value, index) => sum + value * b[index], 0);

  test.each([2, 3, 384, 1536, 8192])(
    'of %d numbers takes 128 bytes, and keeps angles',
    (length) => {
      for (const [part, shift] of [
        [0.2, 0],
        [0.5, 0],
        [1, 0],
        [1, 2000],
      ]) {
        const a = randomVector(length).map((value) => value + shift);
        const b = blend(
          a,
          randomVector(length).map((value) => value + shift),
          part,
        );
        const angle = Math.acos(dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b))) / Math.PI;
        expect(Math.abs(angleOf(a, b) - angle)).toBeLessThan(0.06);
        expect(Buffer.byteLength(sketchOf(a))).toBe(128);
      }
    },
  );

  test.each([[[1, 2, 3]], [[0, 1, 0, 0]], [TOPIC]])('has only the direction: %#', (vector) => {
    const scaled = [1e-310, 0.1, 7, 1e305].map((factor) => vector.map((value) => value * factor));
    expect(new Set([vector, Float32Array.from(vector), ...scaled].map(sketchOf)).size).toBe(1);
    expect(
      angleOf(
        vector,
        vector.map((value) => -value),
      ),
    ).toBeGreaterThan(0.95);
  });

  test('never changes, or stored ones would stop matching', () => {
    expect(sketchOf([3, -1, 4, 1, -5])).toBe(
      '005<PeTIiW;Am@F]5aG:a5f2DR9NRmm[7FmATJ3ODHlcdLgW<kUT6IFfCI7M^bO8nGe5G0VZgWBN5kHd8NBMgCFGNXR`9J61OMW2@HH6mCkOjJn7gRi36]1PhBg25Y5F',
    );
  });
});

describe.each(SETUPS)('on $name', ({ open }) => {
  test('a use teaches a question that means the same in other words, and no other', async () => {
    const { gate, show, placeOf, moveOf } = rankingOn((await open()).gate);
    const { requestId } = await show(QUERY, { embedding: Float32Array.from(TOPIC) });
    await gate.used({ requestId, targetIds: ['t3'] });

    expect(await placeOf('t3', PARAPHRASE.query, PARAPHRASE)).toBe(1);
    expect(await moveOf('t3', PARAPHRASE.query)).toBe(0);
    expect(await moveOf('t3', 'late parcel', { embedding: ELSEWHERE })).toBe(0);
    expect((await gate.explain({ ...KEY, targetId: 't3' }, PARAPHRASE)).events).toMatchObject([
      { query: QUERY },
    ]);
  });
});

describe.each(ENGINES)('on %s, a sketch', (engine) => {
  const sketch = sketchOf(TOPIC);
  async function taught() {
    const store = emptyStore(engine);
    const gate = await store.open();
    const ranked = await gate.rank(HITS, { ...OPTIONS, query: QUERY, embedding: TOPIC, limit: 5 });
    await gate.serve({
      profileId: 'bot',
      requestId: 'r',
      actorId: 'asker',
      query: QUERY,
      embedding: TOPIC,
      ranked,
    });
    await gate.used({ requestId: 'r', targetIds: ['t3'] });
    await gate.vote({ requestId: 'r', signal: 'explicit_positive', actorId: 'reviewer' });
    const copies = async () =>
      JSON.stringify(await store.dump()).split(JSON.stringify(sketch)).length - 1;
    return { store, gate, copies };
  }
  const firstOn = async (gate) =>
    (await gate.rank(HITS, { ...OPTIONS, ...PARAPHRASE }))[0].targetId;

  test('is stored once, and goes with its query through move, copy, export and import', async () => {
    const { store, gate, copies } = await taught();
    await gate.move({ moves: [{ from: 't3', to: ['t2'] }] });
    expect([await firstOn(gate), await copies()]).toEqual(['t2', 1]);
    expect(await collect(gate.exportRequests({ namespace }))).toMatchObject([{ sketch }]);

    const [copy, imported, file] = [newStore(), newStore(), join(newFolder(), 'events.jsonl')];
    await gate.copyTo(copy.options);
    writeFileSync(file, (await cli(['export', ...store.cliFlags, '--all-namespaces'])).stdout);
    expect(await cli(['import', file, ...imported.cliFlags])).toMatchObject({ status: 0 });
    for (const each of [copy, imported]) expect(await firstOn(await each.open())).toBe('t2');
  });

  test('is erased with the person who asked', async () => {
    const { gate, copies } = await taught();
    await gate.erase({ namespace, actorId: 'asker' });
    expect([await firstOn(gate), await copies()]).toEqual(['t1', 0]);
  });

  test('is pruned with its last event', async () => {
    const store = emptyStore(engine);
    const gate = await store.open();
    await gate.record({ ...CLICK, query: QUERY, embedding: TOPIC });
    store.clock.advance(DAY);
    await gate.prune({ before: store.clock.now() });
    expect(await store.rowCounts()).toMatchObject({ queries: 0 });
  });
});

test('one text with two embeddings keeps both', async () => {
  const { gate, moveOf } = await inMemory();
  await gate.recordMany([
    on('t3', USE, { query: QUERY, embedding: TOPIC }),
    on('t4', USE, { query: QUERY, embedding: ELSEWHERE }),
  ]);
  const moves = ['t3', 't4'].map((id) => moveOf(id, PARAPHRASE.query, PARAPHRASE));
  expect((await Promise.all(moves)).map(Math.sign)).toEqual([1, 0]);
});

test.each([
  ['no embedding', undefined],
  ['a model of another length', randomVector(32)],
  ['another model', randomVector(1024)],
])('with %s, feedback counts exactly as by words alone', async (_, embedding) => {
  const rankAfter = async (stored, asked) => {
    const { gate, rank } = await inMemory();
    await gate.recordMany(crowd(5, on('t4', USE, { query: QUERY, embedding: stored })));
    return Promise.all([QUERY, 'reset password'].map((query) => rank(query, { embedding: asked })));
  };
  const [byWords, other] = [await rankAfter(), randomVector(1024)];
  expect(await rankAfter(other, embedding)).toEqual(byWords);
  expect(await rankAfter(embedding, other)).toEqual(byWords);
});

test('a model whose vectors all lie close together still tells questions apart', async () => {
  const { gate, moveOf } = await inMemory();
  const narrow = (vector) => vector.map((value) => value + 1200);
  await gate.recordMany([
    on('t4', USE, { query: QUERY, embedding: narrow(TOPIC) }),
    ...times(100, (index) =>
      on('t20', USE, {
        query: `w${index}`,
        embedding: narrow(randomVector()),
        actorId: `p${index}`,
      }),
    ),
  ]);
  expect(
    await moveOf('t4', PARAPHRASE.query, { embedding: narrow(PARAPHRASE.embedding) }),
  ).toBeGreaterThan(1);
  expect(await moveOf('t4', 'late parcel', { embedding: narrow(ELSEWHERE) })).toBeLessThan(0.01);
});

test.each([
  ['[1, 2]', /must be an array or a typed array of numbers, but is "\[1, 2\]"/],
  [null, /but is null/],
  [{ embedding: [1, 2] }, /but is an object/],
  [new DataView(new ArrayBuffer(8)), /but is an object/],
  [Promise.resolve([1, 2]), /is a promise\. Await it/],
  [[[1, 2]], /one vector, but is a list of them/],
  [[1], /from 2 to 8192 numbers, but has 1\./],
  [new Float32Array(8193).fill(1), /but has 8193/],
  [[1, NaN], /NaN at index 1/],
  [[1, Infinity], /Infinity at index 1/],
  [[1, '2'], /"2" at index 1/],
  [new Array(3), /undefined at index 0/],
  [BigInt64Array.of(1n, 2n), /a BigInt at index 0/],
  [[0, -0], /all zeros/],
])('an embedding of the wrong kind is refused: %#', async (embedding, message) => {
  const { gate, show, rank } = await newProfile();
  const asked = { query: QUERY, embedding };
  for (const call of [
    () => show(QUERY, asked),
    () => rank(QUERY, asked),
    () => gate.serve({ ...asked, targetIds: ['t1'] }),
    () => gate.record({ ...CLICK, ...asked }),
    () => gate.explain(KEY, asked),
  ])
    await expect(call()).rejects.toMatchObject({
      ...failure('INVALID_INPUT', message),
      field: 'embedding',
    });
});

test('an embedding needs a query, and with a blank one it is left out', async () => {
  const { gate, show } = await newProfile();
  await expect(show(undefined, { embedding: TOPIC })).rejects.toMatchObject(
    failure('INVALID_INPUT', /query is missing/),
  );
  await show(' ', { embedding: TOPIC });
  expect((await collect(gate.exportRequests({ namespace })))[0]).not.toHaveProperty('sketch');
});
