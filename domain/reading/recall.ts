import type { Evidence } from '../gate/evidence';
import type { Profile } from '../gate/key';
import { BLANK_STATE } from '../gate/key-state';
import type { Policy } from '../gate/policy';
import { hasVotes, type VoteCounts } from '../gate/signal';
import type { Readers } from '../ports/read-access';
import { NO_QUESTION, type Question } from '../question';
import { rememberedSince, type Admitted } from '../ranking/lessons';
import type { RecalledVote } from '../ranking/question-evidence';

/** Reads what ranking for a question needs to know of each target. */
export async function recall(
  readers: Readers,
  profile: Profile,
  targetIds: readonly string[],
  { question, nowMs }: { question: Question; nowMs: number },
  policy: Policy,
) {
  const found = await readers.keys.recall(profile, targetIds, rememberedSince(nowMs, policy));
  const voted = new Map<number, { fullVotes: VoteCounts[]; latestVotes: RecalledVote[] }>();
  for (const key of found)
    if (key && hasVotes(key.evidence.votes))
      voted.set(key.keyId, { fullVotes: [], latestVotes: [] });

  const keyIds = [...voted.keys()];
  const [counts, latest] = await Promise.all([
    readers.votes.countsOf(
      keyIds.flatMap((keyId) =>
        [question.fingerprint, NO_QUESTION].map((fingerprint) => ({ keyId, fingerprint })),
      ),
    ),
    readers.votes.get([...new Set(found.flatMap((key) => key?.voteIds ?? []))]),
  ]);
  for (const { keyId, votes } of counts) voted.get(keyId)!.fullVotes.push(votes);
  for (const vote of latest) voted.get(vote.keyId)?.latestVotes.push(vote);

  return found.map((key) => {
    const evidence: Evidence = key?.evidence ?? BLANK_STATE;
    const admitted: Admitted[] = key?.admitted ?? [];
    const { fullVotes = [], latestVotes = [] } = (key && voted.get(key.keyId)) ?? {};
    return { evidence, admitted, fullVotes, latestVotes };
  });
}
