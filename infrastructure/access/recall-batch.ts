import { grouped } from '../../domain/lists';
import { compositeId, type Profile } from '../../domain/gate/key';
import type { Policy } from '../../domain/gate/policy';
import type { ReadAccess } from '../../domain/ports/read-access';
import { Examples } from '../repositories/examples';
import { recallAll, type Candidates } from '../repositories/recall';
import type { RecallCache } from '../repositories/recall-cache';
import { nextTick } from '../sql/next-tick';
import type { Session } from '../sql/session';

/** Beyond this many, several connections do the work sooner than one. */
const MAX_RANKINGS = 64;

interface Ranking extends Candidates, Profile {}

/**
 * Gives `ReadAccess.recall`. Rankings that begin at the same time share one round trip, and a key that
 * several of them need is read once.
 */
export function batchedRecall(
  read: <T>(work: (session: Session) => Promise<T>, rankings: number) => Promise<T>,
  policyOf: (session: Session) => Promise<Policy>,
  cache: RecallCache,
): ReadAccess['recall'] {
  async function ofProfile(session: Session, rankings: Ranking[]) {
    const { namespace, profileId } = rankings[0]!;
    const [recalled, revision] = await Promise.all([
      recallAll(session, { namespace, profileId }, rankings, cache),
      new Examples(session).revisionOf({ namespace, profileId }),
    ]);
    return rankings.map(
      (ranking, index) => [ranking, { recalled: recalled[index]!, revision }] as const,
    );
  }

  async function readAll(session: Session, rankings: Ranking[]) {
    const profiles = grouped(rankings, ({ namespace, profileId }) =>
      compositeId(namespace, profileId),
    );
    const [policy, ...found] = await Promise.all([
      policyOf(session),
      ...Array.from(profiles.values(), (own) => ofProfile(session, own)),
    ]);
    return { policy, found: new Map(found.flat()) };
  }

  let batch: { rankings: Ranking[]; result: ReturnType<typeof readAll> } | undefined;
  return async ({ namespace, profileId }, targetIds, question) => {
    if (!batch || batch.rankings.length === MAX_RANKINGS) {
      const rankings: Ranking[] = [];
      const result = new Promise((resolve) => nextTick(resolve)).then(() => {
        batch = undefined;
        return read((session) => readAll(session, rankings), rankings.length);
      });
      batch = { rankings, result };
    }
    const ranking = { namespace, profileId, targetIds, question };
    batch.rankings.push(ranking);
    const { policy, found } = await batch.result;
    const { recalled, revision } = found.get(ranking)!;
    return { recalled, revision, policy };
  };
}
