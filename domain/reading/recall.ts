import type { Profile } from '../gate/key';
import type { ReadAccess } from '../ports/read-access';
import type { Question } from '../questions/question';
import type { Recalled } from '../ranking/feedback';
import { rememberedSince } from '../ranking/uses';

/** Reads all that ranking needs: the policy, the feedback on each target, and the profile's trust. */
export async function recall(
  reads: ReadAccess,
  profile: Profile,
  targetIds: readonly string[],
  { question, nowMs }: { question: Question; nowMs: number },
) {
  const { recalled, revision, policy } = await reads.recall(profile, targetIds, question);
  const { weights } = await reads.trust(profile, revision, policy);
  const sinceMs = rememberedSince(nowMs, policy);
  return { recalled: recalled.map((each) => since(sinceMs, each)), weights, policy };
}

/** Without the events from before `sinceMs`. */
function since(sinceMs: number, recalled: Recalled): Recalled {
  const { admitted } = recalled;
  const count = admitted.timesMs.findLastIndex((atMs) => atMs >= sinceMs) + 1;
  if (count === admitted.questions.count) return recalled;
  return { ...recalled, admitted: { ...admitted, questions: { ...admitted.questions, count } } };
}
