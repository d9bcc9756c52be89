import { emptyStore } from '../support/empty-stores';
import { cli, cliJson } from '../support/processes';
import { crowd, DOWN, idsOf, inMemory, on, QUERY, rankingOn } from '../support/ranking';
import { collect, ENGINES, failure, times } from '../support/stores';

const spoilFirst = (gate, more) =>
  gate.recordMany(crowd(5, on('t1', DOWN, { query: QUERY, ...more })));

test('a share of the actors gets the order of the host, and each stays on one side', async () => {
  const { gate, show } = await inMemory();
  await spoilFirst(gate);
  const sides = (holdout) =>
    Promise.all(times(300, (number) => show(QUERY, { actorId: `a${number}`, holdout })));
  const [tenth, again, half] = [await sides(0.1), await sides(0.1), await sides(0.5)];
  const count = (all) => all.filter(({ heldOut }) => heldOut).length;

  expect([0, 30, 150, 300]).toEqual(
    [await sides(0), tenth, half, await sides(1)].map((all) => expect.closeTo(count(all), -1.5)),
  );
  tenth.forEach(({ heldOut, ranked }, index) => {
    expect(idsOf(ranked).join(' ') === 't1 t2 t3 t4 t5').toBe(heldOut);
    expect(again[index].heldOut).toBe(heldOut);
    if (heldOut) expect(half[index].heldOut).toBe(true);
  });
});

test('the pages of a request with no actor are on one side, and count once', async () => {
  const { gate, show } = await inMemory();
  const sides = new Set();
  for (let number = 0; number < 20; number++) {
    const first = await show(QUERY, { holdout: 0.5, requestId: `r${number}` });
    const second = await show(QUERY, { holdout: 0.5, after: first.requestId });
    expect(second.heldOut).toBe(first.heldOut);
    sides.add(first.heldOut);
  }
  expect(sides.size).toBe(2);
  expect((await gate.report()).gain.requests).toBe(20);
});

test('editors decide on both sides, and a pinned first result is not a change', async () => {
  const { gate, show } = await inMemory();
  await spoilFirst(gate);
  await gate.pin({ profileId: 'bot', targetId: 't9', query: 'password' });
  await gate.hide({ profileId: 'bot', targetId: 't2' });
  expect(idsOf((await show(QUERY, { holdout: 1 })).ranked).join(' ')).toBe('t9 t1 t3 t4 t5');
  expect((await gate.report()).gain).toMatchObject({ requests: 1, changed: 0 });
});

test.each([-0.1, 10, NaN, '0.1'])('a holdout of %p is refused', async (holdout) => {
  const { show } = await inMemory();
  await expect(show(QUERY, { holdout })).rejects.toMatchObject(failure('INVALID_INPUT', 'holdout'));
});

describe.each(ENGINES)('on %s', (engine) => {
  test('the report has the gain, in one namespace or in all', async () => {
    const store = emptyStore(engine);
    const { gate, show } = rankingOn(await store.open());
    await show(QUERY);
    expect(await gate.report()).not.toHaveProperty('gain');

    let heldOutCount = 0;
    for (const namespace of ['north', 'south']) {
      await spoilFirst(gate, { namespace });
      await show('opening hours', { namespace, holdout: 0.5 });
      for (let number = 0; number < 49; number++) {
        const actorId = number % 2 ? `${namespace}-${number}` : undefined;
        const request = { namespace, requestId: `${namespace}-${number}` };
        const { heldOut } = await show(QUERY, { ...request, actorId, holdout: 0.5 });
        await gate.used({ ...request, targetIds: ['t2'] });
        heldOutCount += Number(heldOut);
      }
    }

    const { gain } = await gate.report({ allNamespaces: true });
    expect(gain).toMatchObject({ requests: 100, changed: 98, heldOut: heldOutCount });
    expect([gain.verdict, gain.points.estimate]).toEqual(['helps', expect.closeTo(98)]);
    expect((await gate.report({ namespace: 'north' })).gain.requests).toBe(50);
    expect((await cliJson(['report', ...store.cliFlags, '--all-namespaces'])).gain).toEqual(gain);
    expect((await cli(['report', ...store.cliFlags, '--all-namespaces'])).stdout).toMatch(
      /^Feedback helps: the first result is used in 98.0 more of every 100 requests \(.*\)\.\n/,
    );

    const exported = await collect(gate.exportRequests({ namespace: 'north' }));
    expect(exported.at(-1).holdout).toEqual({
      share: 0.5,
      heldOut: expect.any(Boolean),
      changed: true,
    });
  });

  test('questions are summed over all namespaces', async () => {
    const { gate, show } = rankingOn(await emptyStore(engine).open());
    for (const namespace of ['north', 'south']) await show(QUERY, { namespace });
    expect(await gate.questions()).toEqual([]);
    expect(await gate.questions({ allNamespaces: true })).toMatchObject([{ requests: 2 }]);
    await expect(gate.questions({ allNamespaces: true, namespace: 'north' })).rejects.toMatchObject(
      failure('INVALID_INPUT', 'allNamespaces'),
    );
  });
});
