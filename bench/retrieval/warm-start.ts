import { createFoldGate, type RequestRow } from 'foldgate';
import { mean } from 'simple-statistics';
import { seeded } from '../random';
import { printTable } from '../report';
import { fused, type Hit, type Question } from './collection';
import { RANK_OPTIONS } from './gate-learner';
import { REACTORS } from './reactions';
import { ndcgOf, pagesIn } from './replay';
import { DAY_MS, newClock } from './world';

const LOG_DAYS = 300;

interface Later {
  readonly query: string;
  readonly embedding?: Int8Array | undefined;
  readonly hits: readonly Hit[];
  /** From 0 to 1, or NaN if it is not counted. */
  judge(order: string[]): number;
}

/** Imports a log, and then ranks later requests with no more feedback. Gives the percentage before, and the points gained. */
async function gainFrom(log: RequestRow[], later: Later[]): Promise<[number, number]> {
  const clock = newClock();
  const timeOf = (index: number) => clock.now() - LOG_DAYS * DAY_MS * (1 - index / log.length);
  await using gate = await createFoldGate({ database: ':memory:', clock });
  await gate.importRequests(
    log.map((row, index) => ({ ...row, at: Math.round(timeOf(index)) })),
    { profileId: RANK_OPTIONS.profileId },
  );
  const [before, after]: [number[], number[]] = [[], []];
  for (const { query, embedding, hits, judge } of later) {
    const ranked = await gate.rank(hits, { ...RANK_OPTIONS, query, embedding });
    before.push(judge(hits.map(({ id }) => id)));
    after.push(judge(ranked.map(({ targetId }) => targetId)));
  }
  const percent = (all: number[]) => 100 * mean(all.filter((each) => each >= 0));
  return [percent(before), percent(after) - percent(before)];
}

const print = (rows: [string, number, number][]) =>
  printTable('A warm start', [
    ['log', 'no feedback', 'points gained'],
    ...rows.map(([name, base, gain]) => [name, base.toFixed(1), gain.toFixed(1)]),
  ]);

/** Five sixths of the questions are the log, with clicks on the retriever's first ten. */
export async function warmStart(retrievers: ReadonlyMap<string, Question[]>, seeds: number[]) {
  const rows: [string, number, number][] = [];
  for (const [name, all] of retrievers) {
    for (const hasEmbeddings of all[0]?.embedding ? [false, true] : [false]) {
      const asked = all.slice(0, 6000).map((each) => ({
        ...each,
        query: each.text,
        embedding: hasEmbeddings ? each.embedding : undefined,
        judge: ([first = '']: string[]) => Number(each.relevant.has(first)),
      }));
      const later = asked.splice(Math.round((asked.length * 5) / 6));
      const runs: [number, number][] = [];
      for (const random of seeds.map(seeded)) {
        const log = asked.map(({ query, embedding, hits, relevant }) => {
          const shown = hits.slice(0, 10).map(({ id }) => id);
          const seen = shown.map((id) => ({
            isRelevant: relevant.has(id),
            look: random(),
            like: random(),
          }));
          const actorId = `person-${Math.floor(2000 * random())}`;
          return { query, embedding, actorId, shown, used: REACTORS.clicks!(seen) };
        });
        runs.push(await gainFrom(log, later));
      }
      const gain = mean(runs.map(([, each]) => each));
      rows.push([hasEmbeddings ? `${name}, embedding` : name, runs[0]![0], gain]);
    }
  }
  await print(rows);
}

/** The first half of a real click log is imported, and the second is judged. */
export async function warmStartFromPages(path: string) {
  const pages = pagesIn(path);
  const later = pages.splice(pages.length / 2).map((page) => ({
    query: page.query,
    hits: fused(page.shown),
    judge: (order: string[]) => ndcgOf(order, page),
  }));
  const log = pages.map(({ query, shown, clicked }) => ({ query, shown, used: clicked }));
  await print([['first half', ...(await gainFrom(log, later))]]);
}
