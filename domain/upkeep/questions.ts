import type { AskedRequest } from '../ports/report-reader';
import type { RowFilter } from '../ports/row-filter';
import { rowsOf, type Job } from './job';

export interface QuestionReport {
  /** As it was last worded. */
  readonly query: string;
  readonly requests: number;
  /** The distinct actors. Requests with none add nothing. */
  readonly actors: number;
  /** The requests that showed nothing, and those in which something was used. */
  readonly empty: number;
  readonly used: number;
  readonly votes: { readonly up: number; readonly down: number };
}

type Order = 'asked' | 'failing';

/** Naming more questions in each page's statement would cost more than reading all the rows. */
const MAX_NAMED = 500;

/** A request in which nothing was used may only have been abandoned, so it counts half. */
function failureOf({ isEmpty, isUsed, up, down }: AskedRequest): number {
  if (up !== down) return Number(down > up);
  return isEmpty ? 1 : isUsed ? 0 : 0.5;
}

/** It reads the requests twice, so that it need keep only two numbers for each distinct question. */
export async function questions(
  job: Job,
  filter: RowFilter,
  { order, limit }: { order: Order; limit: number },
): Promise<QuestionReport[]> {
  const fingerprints = await leaders(job, filter, order, limit);
  if (fingerprints.length === 0) return [];
  const totals = new Map(
    fingerprints.map((fingerprint) => [
      fingerprint,
      { queryId: 0, requests: 0, actors: new Set<string>(), empty: 0, used: 0, up: 0, down: 0 },
    ]),
  );
  for await (const rows of rowsOf(job, 'questions', ({ reports }, at) =>
    reports.asked(filter, at, fingerprints.length <= MAX_NAMED ? fingerprints : undefined),
  )) {
    for (const { fingerprint, queryId, actorId, isEmpty, isUsed, up, down } of rows) {
      const total = totals.get(fingerprint);
      if (!total) continue;
      total.queryId = Math.max(total.queryId, queryId);
      total.requests += 1;
      if (actorId !== null) total.actors.add(actorId);
      total.empty += Number(isEmpty);
      total.used += Number(isUsed);
      total.up += up;
      total.down += down;
    }
  }

  const queryIds = Array.from(totals.values(), ({ queryId }) => queryId);
  const texts = await job.reads.read(({ reports }) => reports.textsOf(queryIds));
  return [...totals.values()].flatMap(({ queryId, requests, actors, empty, used, up, down }) => {
    const query = texts.get(queryId);
    if (query === undefined) return [];
    return { query, requests, actors: actors.size, empty, used, votes: { up, down } };
  });
}

/** On a tie, the one that was asked first comes first. */
async function leaders(job: Job, filter: RowFilter, order: Order, limit: number) {
  const places = new Map<string, number>();
  const [requests, failures]: [number[], number[]] = [[], []];
  for await (const rows of rowsOf(job, 'requests', ({ reports }, at) =>
    reports.asked(filter, at),
  )) {
    for (const row of rows) {
      const place = places.get(row.fingerprint) ?? places.size;
      places.set(row.fingerprint, place);
      requests[place] = (requests[place] ?? 0) + 1;
      failures[place] = (failures[place] ?? 0) + failureOf(row);
    }
  }

  let best: { fingerprint: string; score: number }[] = [];
  const cut = () => (best = best.sort((a, b) => b.score - a.score).slice(0, limit));
  for (const [fingerprint, place] of places) {
    // The failures times their share: 5 of 5 matter more than 10 of 100.
    const score = order === 'asked' ? requests[place]! : failures[place]! ** 2 / requests[place]!;
    if (score > 0 && best.push({ fingerprint, score }) === 2 * limit) cut();
  }
  return cut().map(({ fingerprint }) => fingerprint);
}
