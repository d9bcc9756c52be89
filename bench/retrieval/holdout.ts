import { createFoldGate, type Gain } from 'foldgate';
import { printTable } from '../report';
import { learnerOn, RANK_OPTIONS } from './gate-learner';
import type { MakeLearner } from './learner';
import { SHOWN, type World } from './world';

const REQUESTS_PER_DAY = 100;

/** Holds out a tenth, reads `report` every day, and counts the true gain beside it. */
async function trial(world: World, seed: number, isSpoilt: boolean) {
  const readings: Gain[] = [];
  let [requests, gained, missed] = [0, 0, 0];
  const makeLearner: MakeLearner = async (clock) => {
    const gate = await createFoldGate({ database: ':memory:', clock });
    let learntFirst: string;
    return {
      ...learnerOn(gate),
      async rank({ hits, requestId, actorId, query, embedding }) {
        const spoiling = isSpoilt && { influence: 3, explore: { seed: requestId } };
        const options = { ...RANK_OPTIONS, query, embedding, limit: SHOWN, ...spoiling };
        learntFirst = (await gate.rank(hits, options))[0]?.targetId ?? '';
        // With the seed in their ids, other actors are held out in each run.
        const request = { requestId, actorId: `${seed}-${actorId}`, holdout: 0.1 };
        const { ranked } = await gate.show(hits, { ...options, ...request, timeoutMs: 60_000 });
        return ranked.map(({ targetId }) => targetId);
      },
      react: ({ requestId }, _, targetIds, isScorer) =>
        gate.used({ requestId, targetIds, scorerRunId: isScorer ? 'run' : undefined }),
      async audit({ hits }, wouldUse) {
        gained += Number(wouldUse(learntFirst)) - Number(wouldUse(hits[0]!.id));
        if (++requests % REQUESTS_PER_DAY > 0) return;
        const gain = (await gate.report()).gain!;
        const truth = (100 * gained) / gain.requests;
        missed += Number(truth < gain.points.low || truth > gain.points.high);
        readings.push(gain);
      },
    };
  };
  await world.run(makeLearner, seed);

  const { points, verdict, changed } = readings.at(-1)!;
  const first = readings.find((gain) => gain.verdict !== 'unclear');
  return [
    String(seed),
    ((100 * gained) / requests).toFixed(1),
    `${points.estimate.toFixed(1)} (${points.low.toFixed(1)} to ${points.high.toFixed(1)})`,
    String(changed),
    verdict,
    first ? `${first.verdict}, after ${first.requests}` : 'none',
    `${missed} of ${readings.length}`,
  ];
}

/** A spoilt ranking is shuffled by far too much exploring. */
export async function holdout(world: World, seeds: readonly number[], isSpoilt: boolean) {
  const rows = [
    ['seed', 'true gain', 'reported', 'changed', 'verdict', 'first verdict', 'days out of range'],
  ];
  for (const seed of seeds) rows.push(await trial(world, seed, isSpoilt));
  await printTable(`A holdout in ${world.name}${isSpoilt ? ', spoilt' : ''}`, rows);
}
