import { setTimeout } from 'node:timers/promises';
import { crowd, on, QUERY, rankingOn, USE } from '../support/ranking';
import { startRelay } from '../support/relay';
import { afterTest, describePostgres, newStore, POSTGRES_URL } from '../support/stores';

describePostgres('round trips to PostgreSQL', () => {
  test.each(['a URL', "the host's pool"])('on %s', async (way) => {
    const store = newStore('postgres');
    const relay = await startRelay(POSTGRES_URL, 3);
    afterTest(relay.close);
    const pool = store.pool({ connectionString: relay.url });
    const gate = await store.open({ database: way === 'a URL' ? relay.url : { pool } });
    const { show } = rankingOn(gate);
    await gate.recordMany(crowd(10, on('t2', USE, { query: QUERY })));

    const [requestId, actorId] = ['r', 'a'];
    const vote = { requestId, signal: 'correction', metadata: 'wrong' };
    const calls = {
      show: () => show(QUERY, { requestId, actorId }),
      used: () => gate.used({ requestId, targetIds: ['t3'] }),
      scored: () => gate.used({ requestId, targetIds: ['t3'], scorerRunId: 'run' }),
      showThatFitsTrust: () => show(QUERY, { actorId }),
      vote: () => gate.vote(vote),
      voteWithItsCommentAgain: () => gate.vote(vote),
      record: () => gate.record(on('t2', USE, { id: 'e', actorId, query: QUERY })),
      recordVote: () => gate.record(on('t2', 'correction', { actorId, query: QUERY })),
      showThatMeetsAFirstVote: () => show(QUERY, { actorId }),
      showAfterAPause: () => setTimeout(1100).then(() => show(QUERY, { actorId })),
    };
    const counts = {};
    for (const [name, call] of Object.entries(calls)) counts[name] = await relay.roundTripsOf(call);
    expect(counts).toEqual({
      show: 3,
      used: 3,
      scored: 3,
      vote: 3,
      voteWithItsCommentAgain: 4,
      record: 2,
      recordVote: 2,
      showThatFitsTrust: 4,
      showThatMeetsAFirstVote: 4,
      showAfterAPause: 3,
    });
  });
});
