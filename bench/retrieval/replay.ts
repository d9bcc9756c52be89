import { sum } from 'simple-statistics';
import { fused, linesIn } from './collection';
import { DAY_MS, DAYS, newClock, SHOWN, type World } from './world';

interface Page {
  readonly query: string;
  readonly shown: string[];
  readonly clicked: string[];
  /** One for each shown target. Higher is better. */
  readonly grades: number[];
}

const dcgOf = (grades: readonly number[]) =>
  sum(grades.slice(0, SHOWN).map((grade, index) => (2 ** grade - 1) / Math.log2(index + 2)));

/** NaN if no target is relevant. */
export const ndcgOf = (order: readonly string[], { shown, grades }: Page) =>
  dcgOf(order.map((id) => grades[shown.indexOf(id)]!)) / dcgOf(grades.toSorted((a, b) => b - a));

export const pagesIn = (path: string) => linesIn(path).map((line): Page => JSON.parse(line));

/** A real click log. The learner's order is judged by nDCG, and it is told what really happened. */
export function replay(path: string): World {
  const pages = pagesIn(path);
  return {
    name: 'replay',
    async run(makeLearner) {
      const clock = newClock();
      await using learner = await makeLearner(clock);
      const ndcgs: number[] = [];
      for (const [number, page] of pages.entries()) {
        const { query, shown, clicked } = page;
        clock.advance((DAYS * DAY_MS) / pages.length);
        const request = { requestId: `${number}`, actorId: undefined, query, hits: fused(shown) };
        const ndcg = ndcgOf(await learner.rank(request), page);
        if (ndcg >= 0) ndcgs.push(ndcg);
        const used = clicked.filter((id) => shown.includes(id));
        await learner.react(request, shown, used, false);
      }
      return ndcgs;
    },
  };
}
