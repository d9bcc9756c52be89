import type { FeedbackEvent } from '../gate/feedback-event';
import { compositeId } from '../gate/key';
import type { ImportSpool, SpooledRow } from '../ports/import-spool';
import type { ReadAccess } from '../ports/read-access';
import type { Sha256 } from '../ports/sha256';
import {
  ID_PREFIX,
  idOf,
  isUntimedOfFormat1,
  momentIn,
  momentOfTime,
  occasionOf,
  SOURCE_PREFIX,
  UNTIMED_OF_FORMAT_1,
} from './row-identity';
import type { SourceIdentity } from './sources';
import type { StoredRow, StoredRows } from './stored-rows';

const ROWS_PER_PAGE = 256;
/** Sorts after the rest of any id that an import made. */
const LAST_CHARACTER = '~';

// The spool keeps these counters for each occasion. An empty actor stands for none.
const unmatchedOf = (occasion: string, actorId = '') => compositeId(occasion, 'unmatched', actorId);
const unmatchedOfAnyActor = (occasion: string) => compositeId(occasion, 'named');
const numberedOf = (occasion: string, actorId = '') => compositeId(occasion, 'numbered', actorId);

/** Finds out which rows of an import the log already has, and gives ids to the others. */
export class EarlierImports {
  constructor(
    private readonly reads: ReadAccess,
    private readonly stored: StoredRows,
    private readonly spool: ImportSpool,
    private readonly sources: readonly (SourceIdentity | undefined)[],
    private readonly sha256: Sha256,
  ) {}

  /**
   * Removes the rows that were imported before from the spool, and counts them. Each logged event
   * matches one row at most.
   */
  async removeKnown(namespaces: Iterable<string>, mayLackActor: boolean): Promise<number> {
    let [timed, untimed, removed] = [0, 0, 0];
    for (const namespace of namespaces) {
      timed += await this.loadTimed(namespace);
      untimed += await this.loadUntimed(namespace);
      if (this.stored.spansNamespaces) break;
    }
    // A file whose times were left out of an earlier import is still known as a source.
    const bySource = (row: SpooledRow) => this.sources[row.source]?.moment;
    for (const momentOf of untimed > 0 ? [this.momentOf, bySource] : [this.momentOf]) {
      // Rows with the same actor are matched first, so that a row with no actor cannot take their match.
      for (const takeMatch of [
        this.takeSameActor,
        ...(mayLackActor ? [this.takeWithoutActor] : []),
      ])
        if (removed < timed + untimed) removed += await this.removeMatched(momentOf, takeMatch);
    }
    return removed;
  }

  withId(row: SpooledRow): FeedbackEvent {
    const { event } = row;
    if (event.id !== undefined) return event;
    const moment = this.momentOf(row);
    const number = this.spool.count(numberedOf(occasionOf(moment, event), event.actorId), 1);
    // In Node 20, a spread that adds a field makes an object that is slow to read.
    return Object.assign({}, event, { id: idOf(moment, row, number, this.sha256) });
  }

  private readonly momentOf = ({ statedAtMs, source }: SpooledRow) =>
    statedAtMs === undefined ? this.sources[source]!.moment : momentOfTime(statedAtMs);

  private readonly takeSameActor = (occasion: string, actorId?: string) => {
    if (this.spool.count(unmatchedOf(occasion, actorId), -1) < 0) return false;
    if (actorId !== undefined) this.spool.count(unmatchedOfAnyActor(occasion), -1);
    return true;
  };

  /** Matches a row to a logged one where just one of the two names an actor. */
  private readonly takeWithoutActor = (occasion: string, actorId?: string) => {
    const counter = actorId === undefined ? unmatchedOfAnyActor(occasion) : unmatchedOf(occasion);
    return this.spool.count(counter, -1) >= 0;
  };

  private async removeMatched(
    momentOf: (row: SpooledRow) => string | undefined,
    takeMatch: (occasion: string, actorId?: string) => boolean,
  ): Promise<number> {
    let removed = 0;
    for (const rows of this.spool.batches(ROWS_PER_PAGE)) {
      for (const row of rows) {
        const { event } = row;
        const moment = momentOf(row);
        // An exported row already has the id that an import made, and is known by that.
        if (moment === undefined || event.id?.startsWith(ID_PREFIX)) continue;
        if (!takeMatch(occasionOf(moment, event), event.actorId)) continue;
        this.spool.remove(row.rowId);
        removed += 1;
      }
      await this.reads.pause();
    }
    return removed;
  }

  /** Notes the logged rows that had a time. It skips the stretches of time in which this import has no row. */
  private async loadTimed(namespace: string): Promise<number> {
    let count = 0;
    const skipTo = (id: string) => this.spool.firstLabelFrom(momentIn(id));
    for await (const row of this.rowsUnder(namespace, ID_PREFIX, skipTo))
      if (!row.id.startsWith(SOURCE_PREFIX)) count += this.note(momentIn(row.id), row);
    return count;
  }

  private async loadUntimed(namespace: string): Promise<number> {
    const sources = this.sources.filter((source) => source !== undefined);
    if (sources.length === 0) return 0;
    let count = 0;
    for (const moment of new Set(sources.map(({ moment }) => moment)))
      for await (const row of this.rowsUnder(namespace, moment)) count += this.note(moment, row);
    for await (const row of this.rowsUnder(namespace, UNTIMED_OF_FORMAT_1)) {
      const mode = row.kind === 'forcedZero' ? 'forcedZero' : 'nominal';
      const stored = { ...row, mode, weight: row.weight ?? 0, metadata: row.metadata } as const;
      const source = sources.find(({ idInFormat1 }) =>
        isUntimedOfFormat1(stored, idInFormat1, this.sha256),
      );
      if (source) count += this.note(source.moment, row);
    }
    return count;
  }

  private note(moment: string, row: StoredRow): 1 {
    const occasion = occasionOf(moment, row);
    this.spool.count(numberedOf(occasion, row.actorId), 1);
    this.spool.count(unmatchedOf(occasion, row.actorId), 1);
    if (row.actorId !== undefined) this.spool.count(unmatchedOfAnyActor(occasion), 1);
    return 1;
  }

  /** The logged rows whose ids begin with `prefix`. After a page, `skipTo` may name a later id, or none. */
  private async *rowsUnder(
    namespace: string,
    prefix: string,
    skipTo = (id: string): string | undefined => id,
  ) {
    for (let after = prefix; ; await this.reads.pause()) {
      const range = { namespace, after, before: prefix + LAST_CHARACTER, limit: ROWS_PER_PAGE };
      const rows = await this.reads.read((readers) => this.stored.inIdRange(readers, range));
      yield* rows;
      const last = rows[ROWS_PER_PAGE - 1]?.id;
      const next = last && skipTo(last);
      if (!last || !next) return;
      after = next > last ? next : last;
    }
  }
}
