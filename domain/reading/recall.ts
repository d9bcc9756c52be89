import type { Profile } from '../gate/key';
import type { ReadAccess } from '../ports/read-access';
import type { Question } from '../questions/question';
import { checkpointOf } from '../trust/example';

/** Reads all that ranking needs: the policy, the feedback on each target, and the profile's trust and pins. */
export async function recall(
  reads: ReadAccess,
  profile: Profile,
  targetIds: readonly string[],
  question: Question,
  trustWaitMs?: number,
) {
  const { recalled, revision, actors, pins, policy } = await reads.recall(
    profile,
    targetIds,
    question,
  );
  const { requests, weights, hasOneActor } = await reads.trust(
    profile,
    revision,
    policy,
    trustWaitMs,
  );

  // Trust is not fitted after every request, and a second actor may have come since.
  const checkpoint = checkpointOf(revision);
  const mayHaveChanged = hasOneActor && actors > 1 && revision.latestNumber > checkpoint;
  const voices = mayHaveChanged
    ? await reads.read(({ examples }) => examples.voicesFrom(profile, checkpoint))
    : [];
  const isPersonal = policy.actorShare >= 1 || (hasOneActor && voices.length <= 1);
  return { recalled, pins, learnt: { requests, weights, actors, isPersonal, policy } };
}
