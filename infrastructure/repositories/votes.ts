import { sql } from 'kysely';
import { distinct, grouped } from '../../domain/lists';
import {
  questionVoteChanges,
  voterIdentity,
  type Ballot,
  type BallotChange,
  type QuestionVotes,
  type Vote,
  type Voter,
} from '../../domain/gate/ballot';
import { compositeId, keyIdentity, type Key } from '../../domain/gate/key';
import type { KeyRange, VoteRepository } from '../../domain/ports/feedback-repositories';
import type { Question } from '../../domain/questions/question';
import type { Session } from '../sql/session';
import { bySeq, lookup, query, type Inputs } from '../sql/statements';
import { insert, removal, upsert } from '../sql/writes';
import { namesOf, type Tables } from '../sql/tables';
import { KEY_TYPES, keyRow, keySeqOf, VOTE_COLUMNS, votesOf, type KeyName } from './key-rows';
import { SIGNAL_CODES } from './log-rows';
import { within } from './pages';
import { voteOf, voteRow, type VoteRow } from './vote-rows';

const VOTES = 'foldgate_votes';
const COUNTS = 'foldgate_question_votes';
const COLUMNS = namesOf(VOTES);
const QUESTION = ['key_seq', 'fingerprint'] as const;
const COUNT_COLUMNS = [...QUESTION, ...VOTE_COLUMNS] as const;

const selectBallots = lookup(VOTES, ['key_seq', 'voter_id'], (votes) => votes.select(COLUMNS));
const selectBallotsByName = lookup(
  VOTES,
  ['voter_id'],
  (votes, compiler, key: Inputs<KeyName>) =>
    votes.select(COLUMNS).where('key_seq', '=', keySeqOf(compiler, key)),
  { extra: KEY_TYPES },
);
const insertVotes = insert(VOTES, COLUMNS);
const addToCounts = upsert(COUNTS, QUESTION, VOTE_COLUMNS, 'add');
const removeVotes = removal(VOTES, ['seq'], []);
const removeVotesOfKeys = removal(VOTES, ['key_seq'], []);
const removeCountsOfKeys = removal(COUNTS, ['key_seq'], []);
const removeZeroCounts = removal(
  COUNTS,
  QUESTION,
  [],
  () => sql`upvotes = 0 and downvotes = 0 and corrections = 0`,
);

const inArrivalOrder = <Row extends VoteRow>(rows: Row[]) => rows.toSorted((a, b) => a.seq - b.seq);

const voterRow = ({ keyId, voterId }: Voter) => ({ key_seq: keyId, voter_id: voterId });

function ballotsIn(rows: VoteRow[]): Map<string, Ballot> {
  const byVoter = grouped(inArrivalOrder(rows), (row) =>
    voterIdentity({ keyId: row.key_seq, voterId: row.voter_id }),
  );
  return new Map(Array.from(byVoter, ([identity, own]) => [identity, own.map(voteOf)]));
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
    const rows = await this.session.send(selectBallots(asked.map(voterRow)));
    return ballotsIn(rows);
  }

  async ballotsOn(voters: readonly { key: Key; voterId: string }[]) {
    const asked = distinct(voters, ({ key, voterId }) => compositeId(keyIdentity(key), voterId));
    const inputs = asked.map(({ key, voterId }) => ({ ...keyRow(key), voter_id: voterId }));
    return ballotsIn(await this.session.send(selectBallotsByName(inputs)));
  }

  async areStored(ballots: readonly BallotChange[]) {
    const rows = await this.session.send(selectBallots(ballots.map(voterRow)));
    const stored = grouped(inArrivalOrder(rows), ({ input }) => input);
    return ballots.map((ballot, index) =>
      ballot.after.every((vote, place) => {
        const [found, expected] = [stored.get(index)?.[place], voteRow(ballot, vote, ballot.after)];
        return COLUMNS.every((column) => found?.[column] === expected[column]);
      }),
    );
  }

  async sizesOfKeys(keys: KeyRange) {
    const rows = await this.session.send(
      query(({ db }) =>
        db
          .selectFrom(VOTES)
          .select(['key_seq', sql<number>`count(*)`.as('count')])
          .where(within(keys, 'key_seq'))
          .groupBy('key_seq'),
      ),
    );
    return new Map(rows.map((row) => [row.key_seq, row.count]));
  }

  async countsAfter(after: Omit<QuestionVotes, 'votes'>, lastKeyId: number, limit: number) {
    const rows = await this.session.send(
      query(({ db }) =>
        db
          .selectFrom(COUNTS)
          .select(COUNT_COLUMNS)
          .where(sql<boolean>`(key_seq, fingerprint) > (${after.keyId}, ${after.fingerprint})`)
          .where('key_seq', '<=', lastKeyId)
          .orderBy('key_seq')
          .orderBy('fingerprint')
          .limit(limit),
      ),
    );
    return rows.map(questionVotesOf);
  }

  async latestVoters(keyId: number, question: Question, limit: number) {
    const rows = await this.session.send(
      query(({ db }) =>
        db
          .selectFrom(VOTES)
          .select('voter_id')
          .where('key_seq', '=', keyId)
          .where('question', '=', question)
          .where('shared_by', 'is', null)
          .where('signal', '!=', SIGNAL_CODES.indexOf('retraction'))
          .groupBy('voter_id')
          .orderBy(sql`max(seq)`, 'desc')
          .limit(limit),
      ),
    );
    return rows.map((row) => ({ keyId, voterId: row.voter_id }));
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
      this.session.write(removeVotes(bySeq(gone.map(({ eventId }) => eventId)))),
      this.session.write(insertVotes(added)),
      this.session.write(addToCounts(counts)),
      this.session.write(removeZeroCounts(lowered)),
    ]);
  }

  async removeOfKeys(keyIds: readonly number[]): Promise<void> {
    const keys = keyIds.map((keyId) => ({ key_seq: keyId }));
    await Promise.all([
      this.session.write(removeVotesOfKeys(keys)),
      this.session.write(removeCountsOfKeys(keys)),
    ]);
  }
}
