import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import Sqlite from 'better-sqlite3';

export const CANDIDATES = 20;
const FUSION_OFFSET = 60;
const RUN_ENDING = '.run.gz';

export interface Hit {
  readonly id: string;
  readonly score: number;
}

export interface Question {
  readonly text: string;
  readonly relevant: ReadonlySet<string>;
  /** What the host's retriever finds, best first. */
  readonly hits: readonly Hit[];
}

export function linesIn(path: string): string[] {
  const bytes = readFileSync(path);
  const text = (path.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString();
  return text.split(/\r?\n/).filter((line) => line.trim() !== '');
}

/** The scores that reciprocal rank fusion gives to one list. They tell nothing but its order. */
export const fused = (ids: readonly string[]): Hit[] =>
  ids.map((id, index) => ({ id, score: 1 / (FUSION_OFFSET + index + 1) }));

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
  const judged = textsIn(join(folder, 'queries.jsonl')).filter(({ _id }) =>
    relevance.has(String(_id)),
  );
  const under = (retrieve: (queryId: string, index: number) => Hit[]) =>
    judged.map(({ _id, text }, index) => ({
      text,
      relevant: relevance.get(String(_id))!,
      hits: retrieve(String(_id), index),
    }));

  const found = judged.map(({ text }) => search(text));
  const retrievers = new Map([
    ['BM25', under((_, index) => found[index]!)],
    ['fused', under((_, index) => fused(found[index]!.map(({ id }) => id)))],
  ]);
  for (const name of readdirSync(folder).filter((each) => each.endsWith(RUN_ENDING))) {
    const run = runIn(join(folder, name));
    retrievers.set(
      name.slice(0, -RUN_ENDING.length),
      under((queryId) => run.get(queryId) ?? []),
    );
  }
  return retrievers;
}
