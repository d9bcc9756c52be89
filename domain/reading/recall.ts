import type { Profile } from '../gate/key';
import type { Policy } from '../gate/policy';
import type { ReadAccess } from '../ports/read-access';
import type { Question } from '../questions/question';
import { UNRATED } from '../ranking/feedback';
import { rememberedSince } from '../ranking/uses';

/** Reads all that ranking needs: the feedback on each target, and the profile's trust. */
export async function recall(
  reads: ReadAccess,
  { namespace, profileId }: Profile,
  targetIds: readonly string[],
  { question, nowMs, policy }: { question: Question; nowMs: number; policy: Policy },
) {
  const [profile, sinceMs] = [{ namespace, profileId }, rememberedSince(nowMs, policy)];
  const [found, revision] = await reads.read(({ keys, examples }) =>
    Promise.all([
      keys.recall({ ...profile, question, sinceMs }, targetIds),
      examples.revisionOf(profile),
    ]),
  );
  const { weights } = await reads.trust(profile, revision);
  return { recalled: found.map((each) => each ?? UNRATED), weights };
}
