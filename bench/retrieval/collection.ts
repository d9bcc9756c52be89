import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import Sqlite from 'better-sqlite3';
import { times } from '../report';

export const CANDIDATES = 20;
const FUSION_OFFSET = 60;
const RUN_ENDING = '.run.gz';
const VECTORS_ENDING = '.queries.i8';

export interface Hit {
  readonly id: string;
  readonly score: number;
}

export interface Question {
  readonly text: string;
  readonly relevant: ReadonlySet<string>;
  /** What the host's retriever finds, best first. */
  readonly hits: readonly Hit[];
  readonly embedding?: Int8Array;
}

export function linesIn(path: string): string[] {
  const bytes = readFileSync(path);
  const text = (path.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString();
  return text.split(/\r?\n/).filter((line) => line.trim() !== '');
}

/** The scores that reciprocal rank fusion gives to one list. They tell nothing but its order. */
export const fused = (ids: readonly string[]): Hit[] =>
  ids.map((id, index) => ({ id, score: 1 / (FUSION_OFFSET + index + 1) }));

/** The best of several lists, by reciprocal rank fusion. */
function hybrid(...lists: (readonly Hit[])[]): Hit[] {
  const scores = new Map<string, number>();
  for (const { id, score } of lists.flatMap((hits) => fused(hits.map(({ id }) => id))))
    scores.set(id, (scores.get(id) ?? 0) + score);
  return Array.from(scores, ([id, score]) => ({ id, score }))
    .sort((a, b) => b.score - a.score)
    .slice(0, CANDIDATES);
}

/** A file of signed bytes, with a vector for each line of `queries.jsonl`. */
function vectorsIn(path: string, count: number): Int8Array[] {
  const bytes = new Int8Array(readFileSync(path));
  const length = bytes.length / count;
  return times(count, (index) => bytes.subarray(index * length, (index + 1) * length));
}

function textsIn(path: string): { _id: string; title?: string; text: string }[] {
  return linesIn(path).map((line) => JSON.parse(line));
}

function relevanceIn(folder: string): Map<string, Set<string>> {
  const path = ['qrels.tsv', 'qrels/test.tsv'].map((name) => join(folder, name)).find(existsSync);
  if (!path) throw new Error(`${folder} has neither qrels.tsv nor qrels/test.tsv.`);
  const relevant = new Map<string, Set<string>>();
  for (const line of linesIn(path)) {
    const [queryId, targetId, grade] = line.split('\t') as [string, string, string];
    if (Number(grade) > 0)
      relevant.set(queryId, (relevant.get(queryId) ?? new Set()).add(targetId));
  }
  return relevant;
}

function bm25(folder: string): (text: string) => Hit[] {
  const db = new Sqlite(':memory:').exec(
    "create virtual table corpus using fts5(id unindexed, text, tokenize = 'porter')",
  );
  const insert = db.prepare('insert into corpus values (?, ?)');
  for (const { _id, title = '', text } of textsIn(join(folder, 'corpus.jsonl')))
    insert.run(String(_id), `${title} ${text}`);
  const search = db.prepare<[string], Hit>(
    `select id, -bm25(corpus) as score from corpus where corpus match ? order by rank limit ${CANDIDATES}`,
  );
  return (text) => {
    const words = text.match(/[\p{L}\p{N}]+/gu)?.map((word) => `"${word}"`);
    return words ? search.all(words.join(' OR ')) : [];
  };
}

/** A TREC run: query, "Q0", target, rank, score and a name on each line. */
function runIn(path: string): Map<string, Hit[]> {
  const run = new Map<string, Hit[]>();
  for (const line of linesIn(path)) {
    const [queryId, , id, , score] = line.split(/\s+/) as [string, string, string, string, string];
    run.set(queryId, [...(run.get(queryId) ?? []), { id, score: Number(score) }]);
  }
  for (const hits of run.values()) hits.sort((a, b) => b.score - a.score).splice(CANDIDATES);
  return run;
}

/** The judged questions of a collection in BEIR's layout, under each retriever. */
export function loadCollection(folder: string): Map<string, Question[]> {
  const [relevance, search] = [relevanceIn(folder), bm25(folder)];
  const namesEnding = (ending: string) =>
    readdirSync(folder).flatMap((name) =>
      name.endsWith(ending) ? name.slice(0, -ending.length) : [],
    );
  const [model] = namesEnding(VECTORS_ENDING);
  const queries = textsIn(join(folder, 'queries.jsonl'));
  const vectors = model ? vectorsIn(join(folder, model + VECTORS_ENDING), queries.length) : [];
  const judged = queries
    .map(({ _id, text }, index) => ({ queryId: String(_id), text, embedding: vectors[index] }))
    .filter(({ queryId }) => relevance.has(queryId));
  const under = (retrieve: (queryId: string, index: number) => Hit[]) =>
    judged.map(({ queryId, ...question }, index) => ({
      ...question,
      relevant: relevance.get(queryId)!,
      hits: retrieve(queryId, index),
    }));

  const found = judged.map(({ text }) => search(text));
  const retrievers = new Map([
    ['BM25', under((_, index) => found[index]!)],
    ['fused', under((_, index) => fused(found[index]!.map(({ id }) => id)))],
  ]);
  for (const name of namesEnding(RUN_ENDING)) {
    const run = runIn(join(folder, name + RUN_ENDING));
    retrievers.set(
      name,
      under((queryId) => run.get(queryId) ?? []),
    );
    if (name === model)
      retrievers.set(
        'hybrid',
        under((queryId, index) => hybrid(run.get(queryId) ?? [], found[index]!)),
      );
  }
  return retrievers;
}
