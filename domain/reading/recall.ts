import type { Profile } from '../gate/key';
import type { ReadAccess } from '../ports/read-access';
import type { Question } from '../questions/question';
import { UNRATED, type Recalled } from '../ranking/feedback';
import { rememberedSince } from '../ranking/uses';

/** Reads all that ranking needs: the policy, the feedback on each target, and the profile's trust. */
export async function recall(
  reads: ReadAccess,
  { namespace, profileId }: Profile,
  targetIds: readonly string[],
  { question, nowMs }: { question: Question; nowMs: number },
) {
  const profile = { namespace, profileId };
  const [found, revision, policy] = await reads.readShared((readers) =>
    Promise.all([
      readers.keys.recall({ ...profile, question }, targetIds),
      readers.examples.revisionOf(profile),
      reads.policy(readers),
    ]),
  );
  const { weights } = await reads.trust(profile, revision, policy);
  const sinceMs = rememberedSince(nowMs, policy);
  return {
    recalled: found.map((each) => (each ? since(sinceMs, each) : UNRATED)),
    weights,
    policy,
  };
}

function since(sinceMs: number, recalled: Recalled): Recalled {
  const { admitted } = recalled;
  const count = admitted.timesMs.findLastIndex((atMs) => atMs >= sinceMs) + 1;
  if (count === admitted.questions.count) return recalled;
  return { ...recalled, admitted: { ...admitted, questions: { ...admitted.questions, count } } };
}
