import { grouped } from '../../domain/lists';
import { profileIdentity, type Profile } from '../../domain/gate/key';
import type { Policy } from '../../domain/gate/policy';
import type { ReadAccess } from '../../domain/ports/read-access';
import { recallAll, type Candidates } from '../repositories/recall';
import type { RecallCache } from '../repositories/recall-cache';
import { recallProfile, type PinCache } from '../repositories/recall-profile';
import type { Session } from '../sql/session';
import type { TurnQueue } from '../sql/turn-queue';
import { nextTick } from '../sql/timers';

/** Beyond this many, several connections do the work sooner than one. */
const MAX_RANKINGS = 64;
/** A larger batch is handed to its callers in parts, since ranking it blocks the event loop. */
const RANKINGS_PER_TURN = 16;

interface Ranking extends Candidates, Profile {}

/**
 * Gives `ReadAccess.recall`. Rankings that begin at the same time share one round trip, and a key that
 * several of them need is read once.
 */
export function batchedRecall(
  read: <T>(work: (session: Session) => Promise<T>, rankings: number) => Promise<T>,
  policyOf: (session: Session) => Promise<Policy>,
  caches: { keys: RecallCache; pins: PinCache },
  turnQueue: TurnQueue,
): ReadAccess['recall'] {
  async function ofProfile(session: Session, rankings: Ranking[]) {
    const { namespace, profileId } = rankings[0]!;
    const [recalled, whole] = await Promise.all([
      recallAll(session, { namespace, profileId }, rankings, caches.keys),
      recallProfile(session, { namespace, profileId }, caches.pins),
    ]);
    return rankings.map(
      (ranking, index) => [ranking, { recalled: recalled[index]!, ...whole }] as const,
    );
  }

  async function readAll(session: Session, rankings: Ranking[]) {
    const profiles = grouped(rankings, profileIdentity);
    const [policy, ...found] = await Promise.all([
      policyOf(session),
      ...Array.from(profiles.values(), (own) => ofProfile(session, own)),
    ]);
    return { policy, found: new Map(found.flat()) };
  }

  async function answer(rankings: Ranking[]) {
    const answers = await read((session) => readAll(session, rankings), rankings.length);
    const parts = rankings.length > RANKINGS_PER_TURN ? rankings.length / RANKINGS_PER_TURN : 0;
    return { ...answers, turns: Array.from({ length: Math.ceil(parts) }, turnQueue.take) };
  }

  let batch: { rankings: Ranking[]; result: ReturnType<typeof answer> } | undefined;
  return async ({ namespace, profileId }, targetIds, question) => {
    if (!batch || batch.rankings.length === MAX_RANKINGS) {
      const rankings: Ranking[] = [];
      const result = new Promise((resolve) => nextTick(resolve)).then(() => {
        batch = undefined;
        return answer(rankings);
      });
      batch = { rankings, result };
    }
    const ranking = { namespace, profileId, targetIds, question };
    const index = batch.rankings.push(ranking) - 1;
    const { policy, found, turns } = await batch.result;
    await turns[Math.floor(index / RANKINGS_PER_TURN)];
    return { ...found.get(ranking)!, policy };
  };
}
