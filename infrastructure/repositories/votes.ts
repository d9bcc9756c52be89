import { sql } from 'kysely';
import { distinct } from '../../domain/distinct';
import {
  questionVoteChanges,
  voterIdentity,
  type Ballot,
  type BallotChange,
  type QuestionVotes,
  type Vote,
  type Voter,
} from '../../domain/gate/ballot';
import type { KeyRange, VoteRepository } from '../../domain/ports/feedback-repositories';
import { NO_QUESTION } from '../../domain/question';
import type { Session } from '../sql/session';
import { bySeq, lookup, query } from '../sql/statements';
import { insert, removal, upsert } from '../sql/writes';
import { namesOf, type Tables } from '../sql/tables';
import { wordsIn } from './cues';
import { VOTE_COLUMNS, votesOf } from './key-rows';
import { SIGNAL_CODES } from './log-rows';
import { within } from './pages';

const VOTES = 'foldgate_votes';
const COUNTS = 'foldgate_question_votes';
const COLUMNS = namesOf(VOTES);
const QUESTION = ['key_seq', 'fingerprint'] as const;
const COUNT_COLUMNS = [...QUESTION, ...VOTE_COLUMNS] as const;

const selectBallots = lookup(VOTES, ['key_seq', 'voter_id'], (votes) => votes.select(COLUMNS));
const selectCounts = lookup(COUNTS, QUESTION, (counts) => counts.select(COUNT_COLUMNS));
const selectWithWords = lookup(VOTES, ['seq'], (votes, { db }) =>
  votes.select(['key_seq', 'voter_id', 'signal', 'fingerprint']).select(
    db
      .selectFrom('foldgate_events as event')
      .select('cue')
      .where('event.seq', '=', sql.ref<number>(`${VOTES}.seq`))
      .as('cue'),
  ),
);
const insertVotes = insert(VOTES, COLUMNS);
const addToCounts = upsert(COUNTS, QUESTION, VOTE_COLUMNS, 'add');
const removeVotes = removal(VOTES, ['seq'], ['seq']);
const removeVotesOfKeys = removal(VOTES, ['key_seq'], ['seq']);
const removeCountsOfKeys = removal(COUNTS, ['key_seq'], ['seq']);
const removeZeroCounts = removal(
  COUNTS,
  QUESTION,
  ['seq'],
  () => sql`upvotes = 0 and downvotes = 0 and corrections = 0`,
);

type VoteRow = Tables[typeof VOTES];

const voteRow = ({ keyId, voterId }: Voter, vote: Vote): VoteRow => ({
  seq: vote.eventId,
  key_seq: keyId,
  voter_id: voterId,
  signal: SIGNAL_CODES.indexOf(vote.signal),
  at_ms: vote.atMs,
  request_id: vote.requestId ?? null,
  fingerprint: vote.fingerprint ?? null,
});

/** Adds the row's vote to its ballot. */
function addVote(ballots: Map<string, Ballot>, identity: string, row: VoteRow): void {
  if (!ballots.has(identity)) ballots.set(identity, []);
  (ballots.get(identity) as Vote[]).push({
    eventId: row.seq,
    signal: SIGNAL_CODES[row.signal]!,
    atMs: row.at_ms,
    requestId: row.request_id ?? undefined,
    fingerprint: row.fingerprint ?? undefined,
  });
}

const questionVotesOf = (row: Omit<Tables[typeof COUNTS], 'seq'>): QuestionVotes => ({
  keyId: row.key_seq,
  fingerprint: row.fingerprint,
  votes: votesOf(row),
});

function without(votes: Ballot, others: Ballot): Ballot {
  const eventIds = new Set(others.map(({ eventId }) => eventId));
  return votes.filter(({ eventId }) => !eventIds.has(eventId));
}

export class Votes implements VoteRepository {
  constructor(private readonly session: Session) {}

  async ballotsOf(voters: readonly Voter[]) {
    const asked = distinct(voters, voterIdentity);
    const rows = await this.session.send(
      selectBallots(asked.map(({ keyId, voterId }) => ({ key_seq: keyId, voter_id: voterId }))),
    );
    const ballots = new Map<string, Ballot>();
    for (const row of rows.sort((a, b) => a.seq - b.seq))
      addVote(ballots, voterIdentity(asked[row.input]!), row);
    return ballots;
  }

  async ballotsOfKeys(keys: KeyRange) {
    const rows = await this.session.send(
      query(({ db }) => db.selectFrom(VOTES).select(COLUMNS).where(within(keys, 'key_seq'))),
    );
    const byKey = new Map<number, Map<string, Ballot>>();
    for (const row of rows.sort((a, b) => a.seq - b.seq)) {
      if (!byKey.has(row.key_seq)) byKey.set(row.key_seq, new Map());
      addVote(byKey.get(row.key_seq)!, row.voter_id, row);
    }
    return byKey;
  }

  async countsOf(questions: readonly Omit<QuestionVotes, 'votes'>[]) {
    const inputs = questions.map(({ keyId, fingerprint }) => ({ key_seq: keyId, fingerprint }));
    return (await this.session.send(selectCounts(inputs))).map(questionVotesOf);
  }

  async countsOfKeys(keys: KeyRange) {
    const rows = await this.session.send(
      query(({ db }) => db.selectFrom(COUNTS).select(COUNT_COLUMNS).where(within(keys, 'key_seq'))),
    );
    return rows.map(questionVotesOf);
  }

  async get(eventIds: readonly number[]) {
    return (await this.session.send(selectWithWords(bySeq(eventIds)))).map((row) => ({
      keyId: row.key_seq,
      voterId: row.voter_id,
      signal: SIGNAL_CODES[row.signal]!,
      fingerprint: row.fingerprint!,
      words: wordsIn(row.cue),
    }));
  }

  async latestFor(keyId: number, fingerprint: string, limit: number) {
    const rows = await this.session.send(
      query(({ db }) =>
        db
          .selectFrom(VOTES)
          .select('seq')
          .where('key_seq', '=', keyId)
          .where(sql`coalesce(fingerprint, ${NO_QUESTION})`, '=', fingerprint)
          .where('signal', '!=', SIGNAL_CODES.indexOf('retraction'))
          // With "seq desc", a planner would walk back through the votes of all keys.
          .orderBy(sql`-seq`)
          .limit(limit),
      ),
    );
    return rows.map(({ seq }) => seq);
  }

  async save(changes: readonly BallotChange[]): Promise<void> {
    if (changes.length === 0) return;
    const gone = changes.flatMap(({ before, after }) => without(before, after));
    const added = changes.flatMap((change) =>
      without(change.after, change.before).map((vote) => voteRow(change, vote)),
    );
    const counts = questionVoteChanges(changes).map(({ keyId, fingerprint, votes }) => ({
      key_seq: keyId,
      fingerprint,
      upvotes: votes.explicit_positive,
      downvotes: votes.explicit_negative,
      corrections: votes.correction,
    }));
    const lowered = counts.filter((row) => VOTE_COLUMNS.every((column) => row[column] <= 0));
    await Promise.all([
      this.session.send(removeVotes(bySeq(gone.map(({ eventId }) => eventId)))),
      this.session.send(insertVotes(added)),
      this.session.send(addToCounts(counts)),
      this.session.send(removeZeroCounts(lowered)),
    ]);
  }

  async removeOfKeys(keyIds: readonly number[]): Promise<void> {
    const keys = keyIds.map((keyId) => ({ key_seq: keyId }));
    await Promise.all([
      this.session.send(removeVotesOfKeys(keys)),
      this.session.send(removeCountsOfKeys(keys)),
    ]);
  }
}
