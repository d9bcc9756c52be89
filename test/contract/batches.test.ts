import { emptyStore } from '../support/empty-stores';
import { CLICK, collect, ENGINES, KEY, times } from '../support/stores';

const profileId = 'bot';
const kindsIn = (outcomes) => [outcomes].flat().map(({ kind }) => kind);

describe.each(ENGINES)('on %s', (engine) => {
  test('calls of every kind share one commit, and see each other', async () => {
    const onBatch = jest.fn();
    const gate = await emptyStore(engine).open({ observer: { onBatch } });
    const [, { serveLedgerId }] = await gate.serve({
      requestId: 'old',
      profileId,
      targetIds: ['a', 'b'],
    });
    const [recorded, , , ...reactions] = await Promise.all([
      gate.record(CLICK),
      gate.serve({ requestId: 'new', profileId, targetIds: ['c'] }),
      gate.serve({ requestId: 'newer', profileId, targetIds: ['d', 'e'] }),
      gate.used({ requestId: 'new', targetIds: ['c'] }),
      gate.vote({ requestId: 'newer', signal: 'correction' }),
      gate.grade({ scorerRunId: 'run', grades: [{ serveLedgerId, grade: 'used' }] }),
      gate.used({ requestId: 'old', targetIds: ['a'], scorerRunId: 'run' }),
    ]);
    expect([recorded, ...reactions].map(kindsIn)).toEqual([
      ['folded'],
      ['folded'],
      ['folded', 'folded'],
      ['folded'],
      ['folded', 'deduped'],
    ]);
    expect(onBatch).toHaveBeenCalledTimes(2);
    expect((await gate.ungradedRequests()).map(({ requestId }) => requestId)).toEqual([
      'new',
      'newer',
    ]);
    expect(await gate.verify()).toEqual({ ok: true, problems: [] });
  });

  test('a request and one of its serves, sent together, are both written', async () => {
    const gate = await emptyStore(engine).open();
    const [{ serveLedgerId }] = await gate.serve({
      requestId: 'r',
      profileId,
      targetIds: ['doc', 'b', 'doc'],
    });
    const grade = (scorerRunId) =>
      gate.grade({ scorerRunId, grades: [{ serveLedgerId, grade: 'used' }] });
    const [used] = await Promise.all([
      gate.used({ requestId: 'r', targetIds: ['doc'] }),
      grade('one'),
    ]);
    await grade('two');
    expect(used).toMatchObject([{ targetId: 'doc', kind: 'folded' }]);
    expect(await gate.verify()).toEqual({ ok: true, problems: [] });
  });

  test("a voter's comment on one request is not taken for that on another", async () => {
    const gate = await emptyStore(engine).open();
    const vote = (requestId) => gate.vote({ requestId, signal: 'correction', metadata: requestId });
    for (const requestId of ['first', 'second']) {
      await gate.serve({ requestId, profileId, actorId: 'a', targetIds: [KEY.targetId] });
      expect(kindsIn(await vote(requestId))).toEqual(['folded']);
    }
    expect(kindsIn(await vote('second'))).toEqual(['deduped']);
  });

  test.each([
    ['one row', [{ actorId: 'a', metadata: 'NULL' }]],
    ['equal rows', times(3, { actorId: 'a', metadata: '{"\\' })],
    ['a value in the first row alone', [{ actorId: 'a', metadata: 1 }, {}, {}]],
    ['a value in the last row alone', [{}, {}, { actorId: 'a', metadata: 1 }]],
    ['one value that differs', ['a', 'a', 'b'].map((actorId) => ({ actorId, metadata: '' }))],
  ])('a batch with %s is stored as it was given', async (_, extras) => {
    const gate = await emptyStore(engine).open();
    await gate.recordMany(extras.map((extra) => ({ ...CLICK, ...extra })));
    const stored = await collect(gate.exportEvents({ namespace: 'default' }));
    expect(stored.map(({ actorId, metadata }) => ({ actorId, metadata }))).toEqual(extras);
    expect(await gate.verify()).toEqual({ ok: true, problems: [] });
  });

  test('top finds the best among more keys than it reads at once, and ties go by id', async () => {
    const gate = await emptyStore(engine).open();
    await gate.recordMany([
      ...times(2100, (index) => ({ ...CLICK, targetId: `t${1000 + index}` })),
      { ...CLICK, targetId: 't3099' },
    ]);
    expect((await gate.top({ profileId, limit: 3 })).map(({ targetId }) => targetId)).toEqual([
      't3099',
      't1000',
      't1001',
    ]);
  });
});
