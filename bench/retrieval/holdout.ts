import { createFoldGate, type Report } from 'foldgate';
import { printTable, whole } from '../report';
import { learnerOn } from './gate-learner';
import type { MakeLearner } from './learner';
import type { World } from './world';

const variantOf = (actorId = '') => (actorId.endsWith('0') ? 'control' : 'learning');

/** Holds out a tenth of the actors, and puts what `report` says beside the loop's own count. */
export async function holdout(world: World, seed: number): Promise<void> {
  const counted = new Map(
    ['control', 'learning'].map((name) => [name, { requests: 0, used: 0, firstUsed: 0 }]),
  );
  let report: Report | undefined;
  const makeLearner: MakeLearner = async (clock) => {
    const gate = await createFoldGate({ database: ':memory:', clock });
    const learner = learnerOn(gate, { variantOf });
    return {
      ...learner,
      react(request, shown, used, isScorer) {
        const counts = counted.get(variantOf(request.actorId))!;
        counts.requests += 1;
        counts.used += Number(used.length > 0);
        counts.firstUsed += Number(used.includes(shown[0]!));
        return learner.react(request, shown, used, isScorer);
      },
      async [Symbol.asyncDispose]() {
        report = await gate.report();
        await gate.close();
      },
    };
  };
  await world.run(makeLearner, seed);

  const percent = (share: number) => (100 * share).toFixed(1);
  await printTable(`A holdout in ${world.name}, as reported and as the loop counted`, [
    ['variant', 'requests', 'something used', 'first used', 'first used, %'],
    ...report!.variants.map(({ variant, requests, used, firstUsed }) => {
      const own = counted.get(variant!)!;
      return [
        variant!,
        `${whole(requests)} and ${whole(own.requests)}`,
        `${whole(used.count)} and ${whole(own.used)}`,
        `${whole(firstUsed.count)} and ${whole(own.firstUsed)}`,
        `${percent(firstUsed.share!)} (${percent(firstUsed.low)} to ${percent(firstUsed.high)})`,
      ];
    }),
  ]);
}
