import {
  countedVote,
  questionVoteChanges,
  type BallotChange,
  type QuestionVotes,
} from '../gate/ballot';
import { distinctKeys } from '../gate/key';
import { NO_VOTES, VOTE_SIGNALS, withVote, type VoteCounts } from '../gate/signal';
import { hashOf } from '../hash';
import type { NamedKey } from '../ports/feedback-repositories';
import type { ReadAccess, Readers } from '../ports/read-access';
import type { Unit } from '../ports/sql-access';
import { rangeOf } from './key-check';
import { loggedBallots, VOTES_PER_PAGE } from './logged-ballots';
import { voteDifferences, type Finding } from './problems';
import { reread } from './recount';

/** What a key's ballots add up to. */
interface Totals {
  counted: VoteCounts;
  size: number;
  /** A checksum of its counts for each question. There may be too many to keep in memory. */
  checksum: number;
  areStored: boolean;
}

const WRONG_BALLOTS: Finding = {
  kind: 'stateDiffers',
  message: 'the standing votes are not those of the log',
};

const countedWith = (counted: VoteCounts, { after }: BallotChange) =>
  withVote(counted, countedVote(after)?.signal, 1);

const checksumOf = ({ fingerprint, votes }: QuestionVotes) =>
  VOTE_SIGNALS.reduce(
    (sum, name, seed) => sum + Math.imul(hashOf(fingerprint, seed), votes[name]),
    0,
  );

/** Where the keys' votes are not those of their log, by key id. `keys` are in the order of their ids. */
export async function voteProblems(reads: ReadAccess, keys: readonly NamedKey[]) {
  const problems = new Map<number, Finding[]>();
  for (const part of withFewVotes(keys)) {
    await reads.snapshot(async (readers) => {
      const found = await reread(readers, part);
      const totals = await differencesFromStored(readers, part, () => reads.pause());
      for (const { keyId, state } of found) {
        const { counted, size, checksum, areStored } = totals.get(keyId)!;
        const findings = voteDifferences(state.votes, counted);
        if (size !== 0 || checksum !== 0 || !areStored) findings.push(WRONG_BALLOTS);
        if (findings.length > 0) problems.set(keyId, findings);
      }
    });
  }
  return problems;
}

/** Parts of about a page of votes each, so that a transaction on one is short. */
export function* withFewVotes(keys: readonly NamedKey[]): Generator<NamedKey[]> {
  const part: NamedKey[] = [];
  let votes = 0;
  for (const key of keys) {
    part.push(key);
    for (const signal of VOTE_SIGNALS) votes += key.state.votes[signal];
    if (votes < VOTES_PER_PAGE) continue;
    yield part.splice(0);
    votes = 0;
  }
  if (part.length > 0) yield part;
}

/** Adds up the log's ballots, and takes what is stored off `size` and `checksum`. */
async function differencesFromStored(
  readers: Readers,
  keys: NamedKey[],
  pause: () => Promise<void>,
) {
  const { votes } = readers;
  const range = rangeOf(keys);
  const blank = (): Totals => ({ counted: NO_VOTES, size: 0, checksum: 0, areStored: true });
  const totals = new Map(keys.map(({ keyId }) => [keyId, blank()]));
  const totalOf = ({ keyId }: { keyId: number }) => totals.get(keyId) ?? blank();
  const addToChecksums = (counts: readonly QuestionVotes[], sign: 1 | -1) => {
    for (const each of counts)
      totalOf(each).checksum = (totalOf(each).checksum + sign * checksumOf(each)) | 0;
  };

  for await (const ballots of loggedBallots(readers, range)) {
    const areStored = await votes.areStored(ballots);
    ballots.forEach((ballot, index) => {
      const total = totalOf(ballot);
      total.counted = countedWith(total.counted, ballot);
      total.size += ballot.after.length;
      total.areStored &&= areStored[index]!;
    });
    addToChecksums(questionVoteChanges(ballots), 1);
    await pause();
  }

  for (const [keyId, size] of await votes.sizesOfKeys(range)) totalOf({ keyId }).size -= size;
  // No fingerprint sorts after a tilde.
  let after: Omit<QuestionVotes, 'votes'> | undefined = { keyId: range.after, fingerprint: '~' };
  while (after) {
    const counts = await votes.countsAfter(after, range.through, VOTES_PER_PAGE);
    addToChecksums(counts, -1);
    after = counts[VOTES_PER_PAGE - 1];
  }
  return totals;
}

/** Casts the keys' votes again from the log. */
export async function recast(unit: Unit, keys: readonly NamedKey[]): Promise<void> {
  const keyIds = new Set(keys.map(({ keyId }) => keyId));
  const locked = await unit.keys.lockWithRetired(distinctKeys(keys).keys);
  for (const { keyId, state } of locked.filter(({ keyId }) => keyIds.has(keyId))) {
    await unit.votes.removeOfKeys([keyId]);
    let votes = NO_VOTES;
    for await (const ballots of loggedBallots(unit, rangeOf([{ keyId }]))) {
      votes = ballots.reduce(countedWith, votes);
      await unit.votes.save(ballots);
    }
    await unit.keys.save(new Map([[keyId, { ...state, votes }]]));
  }
}
