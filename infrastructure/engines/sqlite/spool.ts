import { createHash, hash } from 'node:crypto';
import Sqlite from 'better-sqlite3';
import {
  eventIdentity,
  queryTextOf,
  type FeedbackEvent,
} from '../../../domain/gate/feedback-event';
import type { Policy } from '../../../domain/gate/policy';
import { weightOf } from '../../../domain/gate/signal';
import { ScorerClaim } from '../../../domain/gate/scorer-claim';
import type { ImportSpool, SpooledRow } from '../../../domain/ports/import-spool';
import { askedIn } from '../../../domain/question';

/** The ids of imported rows are hashes of this, so a change here would import old files twice. */
type Content = [
  statedAtMs: number | null,
  namespace: string,
  profileId: string,
  targetId: string,
  signal: FeedbackEvent['signal'],
  mode: FeedbackEvent['mode'],
  weight: number,
  actorId: string | null,
  claim: [scorerRunId: string, serveLedgerId: string] | null,
  metadata: string | null,
];
/** The query and the request stay out of the id, so that mapping them later adds nothing twice. */
type Asked = [query: string | null, requestId: string | null];
type Stored = [atMs: number, id: string | null, content: string, ...Asked];

/** 96 bits, and only rows of the same millisecond can collide. */
const FINGERPRINT_LENGTH = 16;

/** A scratch database, whatever the import's own engine. SQLite deletes it, even after a crash. */
export class SqliteSpool implements ImportSpool {
  private readonly db = new Sqlite('').exec(`
    pragma journal_mode = off;
    pragma cache_size = -32000;
    create table rows (at_ms, id, content, query, request_id);
    create index by_time on rows (at_ms);
    create table ids (namespace, id, identity, line, primary key (namespace, id)) without rowid;
    create table occurrences (fingerprint primary key, count) without rowid;
    begin`);
  private readonly insertRow = this.db.prepare('insert into rows values (?, ?, ?, ?, ?)');
  private readonly insertId = this.db.prepare(
    'insert into ids values (?, ?, ?, ?) on conflict do nothing',
  );
  private readonly selectRival = this.db
    .prepare('select line from ids where namespace = ? and id = ? and identity != ?')
    .pluck();
  private readonly selectCount = this.db
    .prepare('select count from occurrences where fingerprint = ?')
    .pluck();
  private readonly saveCount = this.db.prepare('replace into occurrences values (?, ?)');
  private readonly untimedRows = createHash('sha256');

  constructor(
    private readonly nowMs: number,
    private readonly policy: Policy,
  ) {}

  add({ line, event, statedAtMs }: SpooledRow): number | undefined {
    const { namespace, id, claim } = event;
    if (id !== undefined && !this.insertId.run(namespace, id, eventIdentity(event), line).changes) {
      const rival = this.selectRival.get(namespace, id, eventIdentity(event)) as number | undefined;
      if (rival !== undefined) return rival;
    }
    const content = JSON.stringify([
      statedAtMs ?? null,
      namespace,
      event.profileId,
      event.targetId,
      event.signal,
      event.mode,
      event.weight ?? weightOf(event.signal, this.policy),
      event.actorId ?? null,
      claim ? [claim.scorerRunId, claim.serveLedgerId] : null,
      (event.metadata as string | undefined) ?? null,
    ] satisfies Content);
    if (statedAtMs === undefined) this.untimedRows.update(content);
    const asked: Asked = [queryTextOf(event) ?? null, event.requestId ?? null];
    this.insertRow.run(statedAtMs ?? this.nowMs, id ?? null, content, ...asked);
    return undefined;
  }

  *batches(size: number, sourceId = this.untimedRows.digest('hex')): Iterable<FeedbackEvent[]> {
    const page = this.db
      .prepare<number[], [...Stored, number]>(
        `select * from (select *, rowid as n from rows where at_ms = ? and rowid > ? order by rowid limit ?)
         union all
         select * from (select *, rowid from rows where at_ms > ? order by at_ms, rowid limit ?)
         limit ?`,
      )
      .raw();
    let [lastAtMs, lastRow] = [-1, 0];
    for (;;) {
      const rows = page.all(lastAtMs, lastRow, size, lastAtMs, size, size);
      const last = rows.at(-1);
      if (!last) return;
      yield this.eventsOf(rows, lastAtMs, sourceId);
      [lastAtMs, , , , , lastRow] = last;
    }
  }

  close(): void {
    this.db.close();
  }

  /** Identical rows share their time, so only the counts of a page's last instant are kept. */
  private eventsOf(
    rows: readonly [...Stored, number][],
    previousAtMs: number,
    sourceId: string,
  ): FeedbackEvent[] {
    const counts = new Map<string, number>();
    const lastAtMs = rows.at(-1)![0];
    return rows.map(([atMs, id, text, query, requestId]) => {
      const asked: Asked = [query, requestId];
      const content = JSON.parse(text) as Content;
      if (id !== null) return this.eventOf(content, asked, atMs, id);

      const [statedAtMs] = content;
      const digest = hash('sha256', statedAtMs === null ? sourceId + text : text, 'base64url');
      // The time comes first, so that the log's id index is filled in order.
      const fingerprint = `${(statedAtMs ?? 0).toString(36)}:${digest.slice(0, FINGERPRINT_LENGTH)}`;
      const earlier =
        counts.get(fingerprint) ??
        (atMs === previousAtMs ? (this.selectCount.get(fingerprint) as number | undefined) : 0);
      const count = (earlier ?? 0) + 1;
      counts.set(fingerprint, count);
      if (atMs === lastAtMs) this.saveCount.run(fingerprint, count);
      return this.eventOf(content, asked, atMs, `import:${fingerprint}:${count}`);
    });
  }

  private eventOf(
    content: Content,
    [query, requestId]: Asked,
    atMs: number,
    id: string,
  ): FeedbackEvent {
    const [, namespace, profileId, targetId, signal, mode, weight, actorId, claim, metadata] =
      content;
    return {
      namespace,
      profileId,
      targetId,
      signal,
      mode,
      weight,
      atMs: Math.min(atMs, this.nowMs),
      receivedAtMs: this.nowMs,
      id,
      actorId: actorId ?? undefined,
      requestId: requestId ?? undefined,
      query: askedIn(query ?? undefined),
      claim: claim ? new ScorerClaim(...claim) : undefined,
      metadata: metadata ?? undefined,
    };
  }
}
