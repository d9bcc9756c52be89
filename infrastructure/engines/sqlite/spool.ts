import { tmpdir } from 'node:os';
import Sqlite from 'better-sqlite3';
import { FoldGateError } from '../../../domain/fold-gate-error';
import { eventIdentity, type FeedbackEvent } from '../../../domain/gate/feedback-event';
import { ScorerClaim } from '../../../domain/gate/scorer-claim';
import type { ImportSpool, SpooledRow } from '../../../domain/ports/import-spool';
import { driverError } from '../../sql/errors';

type Stored = [rowId: number, orderMs: number, packed: string];

/** A scratch database, whatever the import's own engine. SQLite deletes it, even after a crash. */
export class SqliteSpool implements ImportSpool {
  private readonly db = new Sqlite('').exec(`
    pragma journal_mode = off;
    pragma cache_size = -32000;
    create table rows (order_ms, label, packed);
    create table ids (namespace, id, identity, source, line, primary key (namespace, id)) without rowid;
    create table counters (name primary key, count) without rowid;
    begin`);
  private readonly statements = new Map<string, Sqlite.Statement>();

  constructor(private readonly nowMs: number) {}

  add(row: SpooledRow, label: string | undefined): void {
    this.run('insert into rows values (?, ?, ?)', row.statedAtMs ?? this.nowMs, label, packed(row));
  }

  rivalOf({ event, source, line }: SpooledRow) {
    const id = [event.namespace, event.id, eventIdentity(event)];
    if (
      this.run('insert into ids values (?, ?, ?, ?, ?) on conflict do nothing', ...id, source, line)
    )
      return undefined;
    const [rival] = this.all<[number, number]>(
      'select source, line from ids where namespace = ? and id = ? and identity != ?',
      ...id,
    );
    return rival && { source: rival[0], line: rival[1] };
  }

  *batches(size: number) {
    this.run('create index if not exists by_time on rows (order_ms)');
    const select = 'select * from (select rowid, order_ms, packed from rows where';
    for (let [lastRowId, lastMs] = [0, -1]; ;) {
      // One comparison of both columns would read an instant from its start again for each page.
      const rows = this.all<Stored>(
        `${select} order_ms = @lastMs and rowid > @lastRowId order by rowid limit @size) union all
         ${select} order_ms > @lastMs order by order_ms, rowid limit @size) limit @size`,
        { lastMs, lastRowId, size },
      );
      if (rows.length === 0) return;
      [lastRowId, lastMs] = rows.at(-1)!;
      yield rows.map((row) => unpacked(row, this.nowMs));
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

  /** Whether it changed a row. */
  private run(text: string, ...parameters: unknown[]): boolean {
    return this.using(text, (statement) => statement.run(...parameters).changes > 0);
  }

  private all<Row>(text: string, ...parameters: unknown[]): Row[] {
    return this.using(text, (statement) => statement.raw().all(...parameters) as Row[]);
  }

  private using<T>(text: string, use: (statement: Sqlite.Statement) => T): T {
    try {
      if (!this.statements.has(text)) this.statements.set(text, this.db.prepare(text));
      return use(this.statements.get(text)!);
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
}

/** A list rather than an object, because the names would take as much room as the values. */
function packed({ event, statedAtMs, source, line }: SpooledRow): string {
  const {
    namespace,
    profileId,
    targetId,
    signal,
    mode,
    weight,
    id,
    actorId,
    requestId,
    query,
    claim,
    metadata,
  } = event;
  const seldom = { weight, id, requestId, query, claim, metadata };
  return JSON.stringify([
    statedAtMs,
    source,
    line,
    namespace,
    profileId,
    targetId,
    signal,
    mode,
    actorId,
    seldom,
  ]);
}

type Packed = [
  statedAtMs: number | null,
  source: number,
  line: number,
  namespace: string,
  profileId: string,
  targetId: string,
  signal: FeedbackEvent['signal'],
  mode: FeedbackEvent['mode'],
  actorId: string | null,
  seldom: Partial<FeedbackEvent>,
];

function unpacked([rowId, orderMs, text]: Stored, nowMs: number) {
  const [statedAtMs, source, line, namespace, profileId, targetId, signal, mode, actorId, seldom] =
    JSON.parse(text) as Packed;
  const { weight, id, requestId, query, claim, metadata } = seldom;
  const event: FeedbackEvent = {
    namespace,
    profileId,
    targetId,
    signal,
    mode,
    weight,
    atMs: Math.min(orderMs, nowMs),
    receivedAtMs: nowMs,
    id,
    actorId: actorId ?? undefined,
    requestId,
    query,
    claim: claim && new ScorerClaim(claim.scorerRunId, claim.serveLedgerId),
    metadata,
  };
  return { rowId, event, statedAtMs: statedAtMs ?? undefined, source, line };
}
