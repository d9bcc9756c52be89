import type { Profile } from '../gate/key';
import type { ReadAccess } from '../ports/read-access';
import type { Question } from '../questions/question';
import { isPersonal } from '../trust/trust';

/** Reads all that ranking needs: the policy, the feedback on each target, and the profile's trust and pins. */
export async function recall(
  reads: ReadAccess,
  profile: Profile,
  targetIds: readonly string[],
  question: Question,
) {
  const { recalled, revision, actors, pins, policy } = await reads.recall(
    profile,
    targetIds,
    question,
  );
  const trust = await reads.trust(profile, revision, policy);
  const { weights } = trust;
  return {
    recalled,
    pins,
    learnt: { weights, actors, policy, isPersonal: isPersonal(trust, actors, policy) },
  };
}
