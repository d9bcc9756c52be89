import { SETUPS } from '../support/setups';
import { DAY, EMPTY, failure, KEY, kindsOf, near, START, times } from '../support/stores';

const requestId = 'r1';
const REQUEST = { requestId, profileId: 'bot', query: 'how?', targetIds: ['a', 'doc', 'c', 'd'] };
const told = (outcomes) =>
  outcomes.map(({ targetId, signal, kind }) => `${targetId} ${signal} ${kind}`);

describe.each(SETUPS)('requests on $name', ({ open }) => {
  test('a request that is sent again writes nothing, and another under its id is refused', async () => {
    const { gate, rowCounts } = await open();
    const [first, twin] = await Promise.all(times(2, () => gate.serve(REQUEST)));
    expect(first).toMatchObject(times(4, { requestId }));
    expect([twin, await gate.serve({ ...REQUEST, variant: 'other' })]).toEqual([first, first]);
    for (const other of [
      { profileId: 'x' },
      { profileId: undefined },
      { targetIds: [] },
      { targetIds: ['doc', 'a', 'c', 'd'] },
    ])
      await expect(gate.serve({ ...REQUEST, ...other })).rejects.toMatchObject(
        failure('ID_CONFLICT', /"r1"/),
      );
    expect(await rowCounts()).toEqual({ ...EMPTY, requests: 1, serves: 4, queries: 1 });

    await gate.serve({ ...REQUEST, namespace: 'other', targetIds: ['x'] });
    const [[one], [two]] = [
      await gate.serve({ targetIds: ['a'] }),
      await gate.serve({ targetIds: ['a'] }),
    ];
    expect(one.requestId).not.toBe(two.requestId);
  });

  test('a longer list under a stored id is refused, though it begins alike', async () => {
    const { gate } = await open();
    await gate.serve({ requestId: 'r', targetIds: ['a'] });
    await expect(gate.serve({ requestId: 'r', targetIds: ['a', 'b'] })).rejects.toMatchObject(
      failure('ID_CONFLICT'),
    );
  });

  test('a vote is shared only if it is on a whole answer, and names only another asker', async () => {
    const { gate } = await open();
    const requestId = 'r';
    await gate.serve({ requestId, profileId: 'bot', actorId: 'a', targetIds: ['doc', 'b', 'c'] });
    for (const vote of [
      { signal: 'correction' },
      { signal: 'correction', targetIds: ['doc', 'b'] },
      { signal: 'retraction' },
      { signal: 'correction', actorId: 'reviewer' },
    ])
      await gate.vote({ requestId, ...vote });
    const { events } = await gate.history({ profileId: 'bot', targetId: 'doc' });
    expect(events.toReversed().map(({ sharedBy, askerId }) => ({ sharedBy, askerId }))).toEqual([
      { sharedBy: 3 },
      {},
      {},
      { sharedBy: 3, askerId: 'a' },
    ]);
  });

  test('a live click counts once, and so does being passed over', async () => {
    const { gate, clock } = await open();
    await gate.serve({ ...REQUEST, actorId: 'asker' });
    clock.advance(DAY);
    const click = async (...targetIds) => told(await gate.used({ requestId, targetIds }));

    expect(await Promise.all([click('doc'), click('doc', 'doc')])).toEqual([
      ['a implicit_negative folded', 'doc implicit_positive folded'],
      ['a implicit_negative deduped', 'doc implicit_positive deduped'],
    ]);
    expect(await click('d')).toEqual([
      'a implicit_negative deduped',
      'c implicit_negative folded',
      'd implicit_positive folded',
    ]);
    expect([await click('a'), await click('doc'), await click()]).toEqual([
      ['a implicit_positive folded'],
      ['doc implicit_positive deduped'],
      [],
    ]);
    expect((await gate.history(KEY)).events).toMatchObject([
      { requestId, query: 'how?', actorId: 'asker', at: START, receivedAt: START + DAY },
    ]);
    expect(await gate.ungradedRequests()).toMatchObject([{ requestId }]);
  });

  test("a scorer's verdict grades the whole request, once for each run", async () => {
    const { gate } = await open();
    const serves = await gate.serve(REQUEST);
    const verdict = (scorerRunId, targetIds) => gate.used({ requestId, scorerRunId, targetIds });

    expect(told(await verdict('first', ['doc']))).toEqual([
      'a implicit_negative folded',
      'doc implicit_positive folded',
      'c implicit_negative forcedZero',
      'd implicit_negative forcedZero',
    ]);
    expect([await gate.ungraded(), await gate.ungradedRequests()]).toEqual([[], []]);
    expect(kindsOf(await verdict('first', ['d']))).toEqual({ deduped: 4 });
    const grades = [{ serveLedgerId: serves[1].serveLedgerId, grade: 'used' }];
    expect(await gate.grade({ scorerRunId: 'first', grades })).toEqual([{ kind: 'deduped' }]);
    expect(kindsOf(await verdict('second', []))).toEqual({ forcedZero: 4 });
    await gate.grade({ scorerRunId: 'third', grades });
    expect((await gate.history(KEY)).events[0]).toMatchObject({ query: 'how?', requestId });
  });

  test("undoing a vote on one answer brings back the actor's vote on an earlier one", async () => {
    const { gate, clock } = await open();
    for (const id of ['r1', 'r2'])
      await gate.serve({ ...REQUEST, requestId: id, actorId: 'a', targetIds: ['doc'] });
    const standing = async () => [
      await gate.voteOf({ ...KEY, actorId: 'a' }),
      (await gate.posterior(KEY)).mean,
    ];

    await gate.vote({ requestId: 'r1', signal: 'explicit_positive' });
    clock.advance(1);
    await gate.vote({ requestId: 'r2', signal: 'correction' });
    expect(told(await gate.vote({ requestId: 'r1', signal: 'explicit_positive' }))).toEqual([
      'doc explicit_positive deduped',
    ]);
    expect(await standing()).toEqual(['correction', 1 / 4]);
    await gate.vote({ requestId: 'r2', signal: 'retraction' });
    expect(await standing()).toEqual(['explicit_positive', 2.5 / 3.5]);

    await gate.vote({ requestId: 'r2', signal: 'correction' });
    await gate.record({ ...KEY, actorId: 'a', signal: 'retraction' });
    expect(await standing()).toEqual([null, 0.5]);
    expect(await gate.vote({ requestId: 'r1', signal: 'explicit_positive' })).toMatchObject([
      { kind: 'folded' },
    ]);
  });

  test("the voter is the given actor, else the request's, else the request", async () => {
    const { gate, clock } = await open();
    for (const id of ['r1', 'r2']) await gate.serve({ ...REQUEST, requestId: id });
    clock.advance(DAY);
    const down = { signal: 'explicit_negative', targetIds: ['doc'] };
    for (const voter of [
      { requestId },
      { requestId },
      { requestId: 'r2' },
      { requestId, actorId: 'a' },
      { requestId: 'r2', actorId: 'a' },
    ])
      await gate.vote({ ...down, ...voter });
    expect(await gate.posterior(KEY)).toMatchObject(near({ beta: 1 + 3 * 1.5 }));
    expect(await gate.vote({ requestId, signal: 'retraction' })).toHaveLength(4);
    expect(await gate.posterior(KEY)).toMatchObject(near({ beta: 1 + 2 * 1.5 }));
    expect((await gate.history(KEY)).events[0]).toMatchObject({ at: START + DAY, query: 'how?' });
  });

  test('a comment that follows a vote is kept, and the vote still counts once', async () => {
    const { gate } = await open();
    await gate.serve(REQUEST);
    const kinds = [];
    for (const metadata of [undefined, 'out of date', 'out of date', undefined]) {
      const [{ kind }] = await gate.vote({
        requestId,
        signal: 'correction',
        targetIds: ['doc'],
        metadata,
      });
      kinds.push(kind);
    }
    expect(kinds).toEqual(['folded', 'folded', 'deduped', 'deduped']);
    expect(await gate.posterior(KEY)).toMatchObject({ beta: 3 });
  });

  test('the work list has whole requests, oldest first, with all that they were given', async () => {
    const { gate } = await open();
    const given = {
      ...REQUEST,
      actorId: 'a',
      consumerKind: 'chat',
      variant: 'b',
      metadata: { answer: 'so' },
    };
    const serves = await gate.serve(given);
    await gate.serve({ requestId: 'older', targetIds: ['x'], at: START - DAY });
    await gate.serve({ requestId, namespace: 'other', targetIds: ['y'] });
    await gate.serve({ requestId: 'last', targetIds: ['z'] });
    await gate.grade({
      scorerRunId: 'run',
      grades: [{ serveLedgerId: serves[0].serveLedgerId, grade: 'used' }],
    });
    const targets = async (input) =>
      (await gate.ungradedRequests(input)).map(({ targetIds }) => targetIds[0]);

    const page = await gate.ungradedRequests({ limit: 2 });
    expect(page).toEqual([
      {
        requestId: 'older',
        namespace: 'default',
        targetIds: ['x'],
        at: START - DAY,
        ...{ profileId: null, actorId: null, query: null, consumerKind: null, variant: null },
      },
      { ...given, namespace: 'default', at: START },
    ]);
    await gate.used({ requestId, scorerRunId: 'run', targetIds: [] });
    expect(await targets({ after: requestId })).toEqual(['z']);
    expect(await targets({ allNamespaces: true, after: page[1] })).toEqual(['y', 'z']);
    expect(await targets({ allNamespaces: true, after: 'older', limit: 1 })).toEqual(['y']);
    await expect(targets({ allNamespaces: true, after: requestId })).rejects.toMatchObject(
      failure('INVALID_INPUT', /several namespaces/),
    );
    await expect(targets({ after: 'unknown' })).rejects.toMatchObject(failure('NOT_FOUND'));
  });

  test('bad input is refused by field, and writes nothing', async () => {
    const { gate, rowCounts } = await open();
    await gate.serve(REQUEST);
    await gate.serve({ requestId: 'no profile', targetIds: ['a'] });
    await gate.serve({ ...REQUEST, requestId: 'long', targetIds: times(300, String) });
    const before = await rowCounts();
    const vote = { requestId, signal: 'correction' };
    for (const [method, input, code, message] of [
      ['used', { requestId: 'none', targetIds: ['a'] }, 'NOT_FOUND', /no request "none"/],
      ['used', { requestId, namespace: 'other', targetIds: ['a'] }, 'NOT_FOUND', /"other"/],
      ['used', { requestId, targetIds: ['z'] }, 'NOT_FOUND', /did not show "z"/],
      ['vote', { ...vote, targetIds: ['z'] }, 'NOT_FOUND', /did not show "z"/],
      ['vote', { ...vote, requestId: 'no profile' }, 'INVALID_INPUT', /^requestId.*no profile/],
      [
        'vote',
        { ...vote, requestId: 'long', metadata: 'x'.repeat(60_000) },
        'INVALID_INPUT',
        /^metadata/,
      ],
      ['vote', { ...vote, signal: 'implicit_positive' }, 'INVALID_INPUT', /^signal/],
      ['used', { requestId }, 'INVALID_INPUT', /^targetIds/],
      ['serve', { ...REQUEST, requestId: 7 }, 'INVALID_INPUT', /^requestId/],
      ['serve', { targetIds: ['a'], variant: '' }, 'INVALID_INPUT', /^variant/],
      ['serve', { targetIds: ['a'], metadata: 1n }, 'INVALID_INPUT', /^metadata/],
      ['record', { ...KEY, signal: 'correction', query: 7 }, 'INVALID_INPUT', /^query/],
      ['record', { ...KEY, signal: 'correction', weight: 1 }, 'INVALID_INPUT', /^weight/],
      ['record', { ...KEY, signal: 'implicit_positive', weight: 1.6 }, 'INVALID_INPUT', /^weight/],
      [
        'ungradedRequests',
        { namespace: 'a', allNamespaces: true },
        'INVALID_INPUT',
        /^allNamespaces/,
      ],
    ]) {
      await expect(gate[method](input)).rejects.toMatchObject(failure(code, message));
    }
    expect(await rowCounts()).toEqual(before);
  });
});
