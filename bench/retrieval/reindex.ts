import { createFoldGate } from 'foldgate';
import { mean } from 'simple-statistics';
import { printTable } from '../report';
import type { Question } from './collection';
import { learnerOn } from './gate-learner';
import type { MakeLearner, Request } from './learner';
import type { World } from './world';

const MEASURED = 500;

/** Every target is renamed. A tenth are also split in two, and a fifth merged in pairs. */
function movesOf(questions: readonly Question[]): Map<string, string[]> {
  const ids = [...new Set(questions.flatMap(({ hits }) => hits.map(({ id }) => id)))].sort();
  const newIdsOf = (index: number) => {
    if (index % 10 === 0) return [`part 1 of ${index}`, `part 2 of ${index}`];
    return index % 10 <= 2 ? [`merged ${Math.floor(index / 10)}`] : [`renamed ${index}`];
  };
  return new Map(ids.map((id, index) => [id, newIdsOf(index)]));
}

/** From request number `first` on, the gate sees only the new ids. The world still sees the old ones. */
const reindexed =
  (questions: readonly Question[], first: number, isMoved: boolean): MakeLearner =>
  async (clock) => {
    const gate = await createFoldGate({ database: ':memory:', clock });
    const [learner, moves] = [learnerOn(gate, {}), movesOf(questions)];
    const relevantTo = new Map(questions.map(({ text, relevant }) => [text, relevant]));
    // The retriever finds one part of a split target, and which one depends on the query.
    const newId = ({ requestId, query = '' }: Request, id: string) =>
      Number(requestId) < first ? id : moves.get(id)![query.length % moves.get(id)!.length]!;
    const newIds = (request: Request, ids: string[]) => ids.map((id) => newId(request, id));

    return {
      ...learner,
      async rank(request) {
        if (isMoved && Number(request.requestId) === first)
          await gate.move({ moves: Array.from(moves, ([from, to]) => ({ from, to })) });
        const [hits, oldIds] = [[] as Request['hits'][number][], new Map<string, string>()];
        for (const { id: oldId, score } of request.hits) {
          const id = newId(request, oldId);
          if (!oldIds.has(id)) hits.push({ id, score });
          // A merged target is right if either of its halves is.
          if (!oldIds.has(id) || relevantTo.get(request.query!)?.has(oldId)) oldIds.set(id, oldId);
        }
        return (await learner.rank({ ...request, hits })).map((id) => oldIds.get(id)!);
      },
      react: (request, shown, used, isScorer) =>
        learner.react(request, newIds(request, shown), newIds(request, used), isScorer),
      vote: (request, id, isUp) => learner.vote(request, id && newId(request, id), isUp),
    };
  };

/** Compares the requests just after a change of all ids halfway, with `move` and without. */
export async function reindex(world: World, questions: readonly Question[], seeds: number[]) {
  const unchanged: number[][] = [];
  for (const seed of seeds)
    unchanged.push(await world.run(reindexed(questions, Infinity, false), seed));
  const first = Math.floor(unchanged[0]!.length / 2);
  const percent = (runs: number[][]) =>
    (100 * mean(runs.flatMap((run) => run.slice(first, first + MEASURED)))).toFixed(1);

  const row = [percent(unchanged)];
  for (const isMoved of [true, false]) {
    const runs: number[][] = [];
    for (const seed of seeds)
      runs.push(await world.run(reindexed(questions, first, isMoved), seed));
    row.push(percent(runs));
  }
  await printTable(`${world.name}: the ${MEASURED} requests after re-indexing, % right`, [
    ['no change', 'with `move`', 'without'],
    row,
  ]);
}
