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
import type { Question } from '../../domain/questions/question';
import type { Session } from '../sql/session';
import { bySeq, lookup, query } from '../sql/statements';
import { insert, removal, upsert } from '../sql/writes';
import { namesOf, type Tables } from '../sql/tables';
import { VOTE_COLUMNS, votesOf } from './key-rows';
import { SIGNAL_CODES } from './log-rows';
import { within } from './pages';
import { recalledText, voteOf, voteRow, type VoteRow } from './vote-rows';

const VOTES = 'foldgate_votes';
const COUNTS = 'foldgate_question_votes';
const COLUMNS = namesOf(VOTES);
const QUESTION = ['key_seq', 'fingerprint'] as const;
const COUNT_COLUMNS = [...QUESTION, ...VOTE_COLUMNS] as const;

const selectBallots = lookup(VOTES, ['key_seq', 'voter_id'], (votes) => votes.select(COLUMNS));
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

/** The rows by a name that they share, each group in order of arrival. */
function grouped<Row extends VoteRow, Name>(rows: Row[], nameOf: (row: Row) => Name) {
  const groups = new Map<Name, Row[]>();
  for (const row of rows.sort((a, b) => a.seq - b.seq)) {
    if (!groups.has(nameOf(row))) groups.set(nameOf(row), []);
    groups.get(nameOf(row))!.push(row);
  }
  return groups;
}

const questionVotesOf = (row: Omit<Tables[typeof COUNTS], 'seq'>): QuestionVotes => ({
  keyId: row.key_seq,
  fingerprint: row.fingerprint,
  votes: votesOf(row),
});

/** The rows to remove and to write. The last of each ballot is among them, for its `recalled`. */
function rowChanges({ before, after }: BallotChange) {
  const staying = new Set(after.slice(0, -1));
  const kept = new Set(before.slice(0, -1).filter((vote) => staying.has(vote)));
  const isChanged = (vote: Vote) => !kept.has(vote);
  return { gone: before.filter(isChanged), added: after.filter(isChanged) };
}

export class Votes implements VoteRepository {
  constructor(private readonly session: Session) {}

  async ballotsOf(voters: readonly Voter[]) {
    const asked = distinct(voters, voterIdentity);
    const rows = await this.session.send(
      selectBallots(asked.map(({ keyId, voterId }) => ({ key_seq: keyId, voter_id: voterId }))),
    );
    const byVoter = grouped(rows, ({ input }) => voterIdentity(asked[input]!));
    return new Map(Array.from(byVoter, ([identity, own]) => [identity, own.map(voteOf)]));
  }

  async ballotsOfKeys(keys: KeyRange) {
    const rows = await this.session.send(
      query(({ db }) => db.selectFrom(VOTES).select(COLUMNS).where(within(keys, 'key_seq'))),
    );
    const byKey = new Map<number, Map<string, Ballot>>();
    for (const [keyId, ofKey] of grouped(rows, (row) => row.key_seq)) {
      const ballots = new Map<string, Ballot>();
      for (const [voterId, own] of grouped(ofKey, (row) => row.voter_id)) {
        const ballot = own.map(voteOf);
        ballots.set(voterId, own.at(-1)!.recalled === recalledText(ballot) ? ballot : []);
      }
      byKey.set(keyId, ballots);
    }
    return byKey;
  }

  async countsOfKeys(keys: KeyRange) {
    const rows = await this.session.send(
      query(({ db }) => db.selectFrom(COUNTS).select(COUNT_COLUMNS).where(within(keys, 'key_seq'))),
    );
    return rows.map(questionVotesOf);
  }

  async latestFor(keyId: number, question: Question, limit: number) {
    const rows = await this.session.send(
      query(({ db }) =>
        db
          .selectFrom(VOTES)
          .select(COLUMNS)
          .where('key_seq', '=', keyId)
          .where('question', '=', question)
          .where('shared_by', 'is', null)
          .where('signal', '!=', SIGNAL_CODES.indexOf('retraction'))
          // With "seq desc", a planner would walk back through the votes of all keys.
          .orderBy(sql`-seq`)
          .limit(limit),
      ),
    );
    return rows.map(voteOf);
  }

  async save(changes: readonly BallotChange[]): Promise<void> {
    if (changes.length === 0) return;
    const rows = changes.map((change) => ({ change, ...rowChanges(change) }));
    const gone = rows.flatMap((each) => each.gone);
    const added = rows.flatMap(({ change, added }) =>
      added.map((vote) => voteRow(change, vote, change.after)),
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
