import { questionVoteChanges, type BallotChange, type QuestionVotes } from '../gate/ballot';
import { VOTE_SIGNALS } from '../gate/signal';
import type { KeyRange } from '../ports/feedback-repositories';
import type { Readers } from '../ports/read-access';
import type { KeyTally } from './tally';

/** The changes that give a key these ballots, if it has none. */
export function castAfresh(keyId: number, ballots: KeyTally['ballots']): BallotChange[] {
  return Array.from(ballots ?? [], ([voterId, after]) => ({ keyId, voterId, before: [], after }));
}

/** The keys whose standing votes, or whose counts of them for each question, are not their log's. */
export async function keysWithWrongVotes(
  { votes }: Readers,
  keys: KeyRange,
  logged: ReadonlyMap<number, KeyTally>,
): Promise<Set<number>> {
  const [ballots, counts] = await Promise.all([
    votes.ballotsOfKeys(keys),
    votes.countsOfKeys(keys),
  ]);
  const wrong = new Set<number>();
  const expectedCounts: QuestionVotes[] = [];
  for (const [keyId, key] of logged) {
    const stored = ballots.get(keyId);
    const agrees = ({ voterId, after }: BallotChange) =>
      JSON.stringify(stored?.get(voterId)) === JSON.stringify(after);
    const expected = castAfresh(keyId, key.ballots);
    if ((stored?.size ?? 0) !== expected.length || !expected.every(agrees)) wrong.add(keyId);
    for (const each of questionVoteChanges(expected)) expectedCounts.push(each);
  }

  // A count that is on both lists cancels out.
  const unmatched = new Map<string, number>();
  for (const { keyId, fingerprint, votes } of [...counts, ...expectedCounts]) {
    const text = [keyId, fingerprint, ...VOTE_SIGNALS.map((signal) => votes[signal])].join();
    if (!unmatched.delete(text)) unmatched.set(text, keyId);
  }
  return new Set([...wrong, ...unmatched.values()]);
}
