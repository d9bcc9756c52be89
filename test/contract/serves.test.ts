import { SETUPS } from '../support/setups';
import { DAY, EMPTY, failure, KEY, kindsOf, near, START, times } from '../support/stores';

const all = (serves, grade) => serves.map(({ serveLedgerId }) => ({ serveLedgerId, grade }));

describe.each(SETUPS)('the serve ledger on $name', ({ open }) => {
  test('lists what was served until it is graded', async () => {
    const { gate, rowCounts } = await open();
    const shared = {
      profileId: 'bot',
      query: 'how?',
      consumerKind: 'chat',
      actorId: 'a',
      at: START - DAY,
    };
    const serves = await gate.serve({ ...shared, targetIds: ['doc', 'b', 'c'] });
    expect(serves.map(({ targetId, position }) => [targetId, position])).toEqual([
      ['doc', 1],
      ['b', 2],
      ['c', 3],
    ]);
    expect(await gate.ungraded()).toEqual(
      serves.map((serve) => ({ ...serve, ...shared, namespace: 'default' })),
    );
    expect(await gate.ungraded({ after: serves[0].serveLedgerId, limit: 1 })).toMatchObject([
      serves[1],
    ]);
    expect(await gate.ungraded({ namespace: 'other' })).toEqual([]);
    expect(await rowCounts()).toEqual({ ...EMPTY, requests: 1, serves: 3, queries: 1 });

    await gate.grade({ scorerRunId: 'run', grades: all([serves[0]], 'used') });
    expect(await gate.ungraded()).toMatchObject(serves.slice(1));
    expect((await gate.history(KEY)).events).toMatchObject([
      {
        signal: 'implicit_positive',
        actorId: 'a',
        at: START - DAY,
        claim: { scorerRunId: 'run', serveLedgerId: serves[0].serveLedgerId },
      },
    ]);
  });

  test('pages through the serves by time, also past one that has been graded', async () => {
    const { gate } = await open();
    const requests = await Promise.all(
      times(40, (index) => gate.serve({ targetIds: [`a${index}`, 'b'], at: START - index })),
    );
    const serves = requests.reverse().flat();
    const page = (after, limit) => gate.ungraded({ after: serves[after].serveLedgerId, limit });
    expect(await gate.ungraded()).toMatchObject(serves);
    expect(await page(0, 70)).toMatchObject(serves.slice(1, 71));
    expect(await page(79)).toEqual([]);
    await gate.grade({ scorerRunId: 'run', grades: all(serves.slice(2, 4), 'used') });
    expect(await page(2, 3)).toMatchObject(serves.slice(4, 7));
  });

  test("does not take another database's serve for its own", async () => {
    const [{ gate }, { gate: other }] = [await open(), await open()];
    const [own] = await gate.serve({ profileId: 'bot', targetIds: ['doc'] });
    const foreign = await other.serve({ profileId: 'bot', targetIds: ['doc'] });
    expect(foreign[0].serveLedgerId).not.toBe(own.serveLedgerId);
    await expect(
      gate.grade({ scorerRunId: 'run', grades: all(foreign, 'used') }),
    ).rejects.toMatchObject(failure('NOT_FOUND'));
  });

  test('takes one grade from each run, and answers in the order given', async () => {
    const { gate } = await open();
    const [a, b] = await gate.serve({ profileId: 'bot', targetIds: ['doc', 'doc'] });
    const grades = [...all([b], 'contradicted'), ...all([a], 'ignored'), ...all([a], 'used')];
    const kinds = async (scorerRunId) =>
      (await gate.grade({ scorerRunId, grades })).map(({ kind }) => kind);

    expect(await kinds('first')).toEqual(['forcedZero', 'folded', 'deduped']);
    expect(await kinds('first')).toEqual(['deduped', 'deduped', 'deduped']);
    expect(await kinds('second')).toEqual(['forcedZero', 'folded', 'deduped']);
    expect(await gate.posterior(KEY)).toMatchObject(near({ alpha: 1, beta: 1.2 }));
  });

  test("gives the same posterior however a scorer's list is ordered", async () => {
    const { gate } = await open();
    const orders = {
      usedFirst: (grades) => grades.toSorted((a, b) => b.grade.localeCompare(a.grade)),
      usedLast: (grades) => grades.toSorted((a, b) => a.grade.localeCompare(b.grade)),
      reversed: (grades) => grades.toReversed(),
    };
    for (const [targetId, reorder] of Object.entries(orders)) {
      const serves = await gate.serve({ profileId: 'bot', targetIds: times(100, targetId) });
      const grades = serves.map(({ serveLedgerId }, index) => ({
        serveLedgerId,
        grade: index % 5 === 0 ? 'used' : 'ignored',
      }));
      await gate.grade({ scorerRunId: 'run', grades: reorder(grades) });
      expect(await gate.posterior({ profileId: 'bot', targetId })).toMatchObject(
        near({ alpha: 1.3, beta: 2.2 }),
      );
    }
  });

  test('grades fold by the time of their request, then by its arrival, then by position', async () => {
    const { gate } = await open();
    const serve = (at, count) =>
      gate.serve({ profileId: 'bot', targetIds: times(count, 'doc'), at });
    const [late, first, second] = [
      await serve(START, 1),
      await serve(START - 1, 11),
      await serve(START - 1, 1),
    ];
    const inOrder = [first[1], first[10], ...second, ...late];
    await gate.grade({ scorerRunId: 'run', grades: all(inOrder.toReversed(), 'used') });
    const { events } = await gate.history(KEY);
    expect(events.toReversed().map(({ claim }) => claim.serveLedgerId)).toEqual(
      inOrder.map(({ serveLedgerId }) => serveLedgerId),
    );
  });

  test('a request with no profile is listed with that of its first attributed serve', async () => {
    const { gate } = await open();
    const [, { serveLedgerId }] = await gate.serve({ targetIds: ['a', 'b'] });
    await gate.attribute({ serveLedgerId, profileId: 'bot' });
    expect(await gate.ungradedRequests()).toMatchObject([{ profileId: 'bot' }]);
    await expect(gate.attribute({ serveLedgerId: 'none', profileId: 'bot' })).rejects.toMatchObject(
      { ...failure('NOT_FOUND'), ids: ['none'] },
    );
  });

  test('never guesses a profile, and folds once one is attributed', async () => {
    const { gate } = await open();
    const serves = await gate.serve({ targetIds: ['doc'] });
    const [{ serveLedgerId }] = serves;
    const grade = (scorerRunId) => gate.grade({ scorerRunId, grades: all(serves, 'used') });

    expect(await grade('first')).toMatchObject([
      { kind: 'forcedZero', effectiveWeight: 0, massAfter: 0 },
    ]);
    expect(await gate.ungraded()).toEqual([]);
    expect(await gate.attribute({ serveLedgerId, profileId: 'bot' })).toEqual({
      attributed: true,
      profileId: 'bot',
    });
    expect(await gate.attribute({ serveLedgerId, profileId: 'x' })).toEqual({
      attributed: false,
      profileId: 'bot',
    });
    expect(await gate.ungraded()).toMatchObject([{ serveLedgerId, profileId: 'bot', query: null }]);
    expect(await grade('first')).toEqual([{ kind: 'deduped' }]);
    expect(await gate.ungraded()).toHaveLength(1);
    expect(await grade('second')).toMatchObject([{ kind: 'folded' }]);
    expect(await gate.posterior(KEY)).toMatchObject({ alpha: 1.1 });
  });

  test("writes nothing for an unknown serve, or another namespace's", async () => {
    const { gate, rowCounts } = await open();
    const [own] = await gate.serve({ profileId: 'bot', targetIds: ['doc'] });
    const [foreign] = await gate.serve({ namespace: 'other', targetIds: ['doc'] });
    const grades = all([own, foreign, { serveLedgerId: 'unknown' }], 'used');

    await expect(gate.grade({ scorerRunId: 'run', grades })).rejects.toMatchObject({
      ...failure('NOT_FOUND', /"unknown"/),
      ids: [foreign.serveLedgerId, 'unknown'],
    });
    await expect(
      gate.attribute({ serveLedgerId: foreign.serveLedgerId, profileId: 'bot' }),
    ).rejects.toMatchObject(failure('NOT_FOUND'));
    expect(await rowCounts()).toEqual({ ...EMPTY, requests: 2, serves: 2 });
  });

  test('gives concurrent calls of different kinds each their own outcomes', async () => {
    const { gate } = await open();
    const serves = await gate.serve({ profileId: 'bot', targetIds: ['a', 'b', 'c'] });
    const [first, served, voted, second] = await Promise.all([
      gate.grade({ scorerRunId: 'run', grades: all(serves.slice(0, 2), 'used') }),
      gate.serve({ targetIds: ['d'], query: 'q' }),
      gate.record({ ...KEY, signal: 'correction' }),
      gate.grade({ scorerRunId: 'run', grades: all(serves.slice(1), 'contradicted') }),
    ]);
    expect(kindsOf(first)).toEqual({ folded: 2 });
    expect(voted).toMatchObject({ effectiveWeight: 2 });
    expect(second).toMatchObject([{ kind: 'deduped' }, { kind: 'forcedZero' }]);
    expect(await gate.ungraded()).toMatchObject([{ ...served[0], query: 'q' }]);
  });
});
