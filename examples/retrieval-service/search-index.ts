import Sqlite from 'better-sqlite3';
import { CORPUS } from './corpus';

export interface Hit {
  id: string;
  text: string;
  relevance: number;
}

/** Full-text search that knows nothing of feedback. */
export class SearchIndex {
  private readonly db = new Sqlite(':memory:').exec(
    'create virtual table pages using fts5(id unindexed, text)',
  );

  constructor() {
    const insert = this.db.prepare('insert into pages values (?, ?)');
    for (const page of CORPUS) insert.run(page);
  }

  search(query: string): Hit[] {
    // Each word is quoted, so that none is read as FTS5 syntax.
    const words = query.match(/[\p{L}\p{N}]+/gu)?.map((word) => `"${word}"`);
    if (!words) return [];
    return this.db
      .prepare<[string], Hit>(
        'select id, text, -bm25(pages) as relevance from pages where pages match ? order by rank limit 20',
      )
      .all(words.join(' OR '));
  }
}
