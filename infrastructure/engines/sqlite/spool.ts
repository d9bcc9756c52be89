import { tmpdir } from 'node:os';
import { FoldGateError } from '../../../domain/fold-gate-error';
import { ScorerClaim } from '../../../domain/gate/scorer-claim';
import { bytesOf, MAX_BYTES_PER_CALL } from '../../../domain/limits';
import type { ImportSpool, SpooledRow } from '../../../domain/ports/import-spool';
import { driverError } from '../../sql/errors';
import { memoized } from '../../sql/memoized';
import { sqliteAddon } from './addon';

/** A scratch database, whatever the import's own engine. SQLite deletes it, even after a crash. */
export class SqliteSpool implements ImportSpool {
  private readonly db = new (sqliteAddon())('').exec(`
    pragma journal_mode = off;
    pragma cache_size = -16000;
    create table rows (order_ms, label, packed);
    create table ids (namespace, id, identity, source, line, primary key (namespace, id)) without rowid;
    create table counters (name primary key, count) without rowid;
    begin`);
  private readonly prepared = memoized((text: string) => this.db.prepare(text));
  private largestRowBytes = 1;

  constructor(private readonly nowMs: number) {}

  add(row: SpooledRow, label: string | undefined): void {
    const text = JSON.stringify(row);
    this.largestRowBytes = Math.max(this.largestRowBytes, bytesOf(text));
    this.run('insert into rows values (?, ?, ?)', this.orderOf(row), label, text);
  }

  takeId({ event: { namespace, id }, source, line }: SpooledRow, identity: string) {
    const insert = 'insert into ids values (?, ?, ?, ?, ?) on conflict do nothing';
    if (this.run(insert, namespace, id, identity, source, line)) return undefined;
    const select = 'select source, line, identity from ids where namespace = ? and id = ?';
    const first = this.all<[number, number, string]>(select, namespace, id)[0]!;
    return { source: first[0], line: first[1], isSame: first[2] === identity };
  }

  *batches(most: number) {
    const size = Math.min(most, Math.floor(MAX_BYTES_PER_CALL / this.largestRowBytes));
    this.run('create index if not exists by_time on rows (order_ms)');
    const select = 'select * from (select rowid, packed from rows where';
    for (let [lastRowId, lastMs] = [0, -1]; ;) {
      // One comparison of both columns would read an instant from its start again for each page.
      const page = `
        ${select} order_ms = @lastMs and rowid > @lastRowId order by rowid limit @size) union all
        ${select} order_ms > @lastMs order by order_ms, rowid limit @size) limit @size`;
      const stored = this.all<[number, string]>(page, { lastMs, lastRowId, size });
      if (stored.length === 0) return;
      const rows = stored.map(([rowId, row]) =>
        Object.assign(JSON.parse(row) as SpooledRow, { rowId }),
      );
      // JSON keeps a claim's values, but not its class.
      for (const { event } of rows) {
        const { claim } = event;
        if (claim)
          Object.assign(event, { claim: new ScorerClaim(claim.scorerRunId, claim.serveLedgerId) });
      }
      [lastRowId, lastMs] = [rows.at(-1)!.rowId, this.orderOf(rows.at(-1)!)];
      yield rows;
    }
  }

  remove(rowId: number): void {
    this.run('delete from rows where rowid = ?', rowId);
  }

  firstLabelFrom(label: string): string | undefined {
    this.run('create index if not exists by_label on rows (label)');
    return this.all<[string]>(
      'select label from rows where label >= ? order by label limit 1',
      label,
    )[0]?.[0];
  }

  count(name: string, change: 1 | -1): number {
    // Most counters are new, and an insert that gives no row back costs half as much.
    if (this.run('insert into counters values (?, ?) on conflict do nothing', name, change))
      return change;
    return this.all<[number]>(
      'update counters set count = count + ? where name = ? returning count',
      change,
      name,
    )[0]![0];
  }

  close(): void {
    this.db.close();
  }

  private orderOf({ statedAtMs, notBeforeMs }: SpooledRow): number {
    return Math.max(statedAtMs ?? this.nowMs, notBeforeMs);
  }

  /** Whether it changed a row. */
  private run(text: string, ...parameters: unknown[]): boolean {
    return explained(() => this.prepared(text).run(...parameters).changes > 0);
  }

  private all<Row>(text: string, ...parameters: unknown[]): Row[] {
    return explained(
      () =>
        this.prepared(text)
          .raw()
          .all(...parameters) as Row[],
    );
  }
}

function explained<T>(step: () => T): T {
  try {
    return step();
  } catch (cause) {
    const { SQLITE_TMPDIR, TMPDIR } = process.env;
    const folder =
      process.platform === 'win32' ? tmpdir() : (SQLITE_TMPDIR ?? TMPDIR ?? '/var/tmp');
    throw new FoldGateError(
      'STORAGE',
      `The import could not sort its rows in the temporary directory ${folder}: ${driverError(cause).message}. Free some space there, or set TMPDIR to another, and run it again.`,
      { cause, retryable: true },
    );
  }
}
