import {
  eventIdentity,
  voterIdentity,
  type FeedbackEvent,
  type LogEntry,
  type LogRow,
  type NewLogRow,
  type Vote,
  type Voter,
} from '../../domain/gate/feedback-event';
import { idInNamespace } from '../../domain/gate/fold';
import type { KeyedEntry, LogRepository } from '../../domain/ports/repositories';
import type { RowFilter } from '../../domain/upkeep/row-filter';
import { EVERY_ROW, type Span } from '../../domain/upkeep/span';
import type { Session } from '../sql/session';
import {
  insertRows,
  keyedEntries,
  LOG,
  logMatches,
  reserveSeqs,
  selectIdentities,
  selectNewest,
  selectVotes,
} from './log-queries';
import {
  DETAIL_COLUMNS,
  ENTRY_COLUMNS,
  entryOf,
  keyedEntryOf,
  logRowOf,
  logValues,
  signalOf,
} from './log-rows';
import { Settings } from './settings';
import { extentOf, inSegmentOf, removeSeqs, within } from './spans';

export class Log implements LogRepository {
  constructor(private readonly session: Session) {}

  async reserve(count: number) {
    const rows = await this.session.prepared(reserveSeqs, [count]);
    const seqs = rows.map(([seq]) => Number(seq));
    while (seqs.length < count) seqs.push(seqs.at(-1)! - 1);
    seqs.sort((a, b) => a - b);
    return { seqs, retainedFromMs: Number(rows[0]![1]) };
  }

  append(rows: readonly NewLogRow[], seqs: readonly number[]): Promise<void> {
    return this.session.write(
      insertRows,
      rows.map((row, index) => logValues(seqs[index]!, row)),
    );
  }

  async identitiesOf(
    events: readonly Pick<FeedbackEvent, 'namespace' | 'id'>[],
  ): Promise<Map<string, string>> {
    const rows = await this.session.each(
      selectIdentities,
      events.map(({ namespace, id }) => [namespace, id]),
    );
    const identities = new Map<string, string>();
    rows.forEach((row, index) => {
      if (row) identities.set(idInNamespace(events[index]!), eventIdentity(keyedEntryOf(row)));
    });
    return identities;
  }

  async votesOf(voters: readonly Voter[]): Promise<Map<string, Vote>> {
    const rows = await this.session.each(
      selectVotes,
      voters.map(({ keyId, actorId }) => [keyId, actorId]),
    );
    const votes = new Map<string, Vote>();
    rows.forEach((row, index) => {
      if (row)
        votes.set(voterIdentity(voters[index]!), {
          signal: signalOf(row[0]),
          atMs: Number(row[1]),
        });
    });
    return votes;
  }

  async newestOfKey(
    keyId: number,
    limit: number,
    beforeSeq = EVERY_ROW.through,
  ): Promise<LogRow[]> {
    return (await this.session.prepared(selectNewest, [keyId, beforeSeq, limit])).map(logRowOf);
  }

  async rowsMatching(filter: RowFilter, span: Span, limit: number): Promise<LogRow[]> {
    const query = this.matchingQuery(filter, span).select(DETAIL_COLUMNS).limit(limit);
    return (await this.session.run(query)).map(logRowOf);
  }

  async matching(filter: RowFilter, span: Span): Promise<KeyedEntry[]> {
    return (await this.session.run(this.matchingQuery(filter, span))).map(keyedEntryOf);
  }

  async entriesOfKeys(keys: Span, span: Span): Promise<LogEntry[]> {
    const rows = await this.session.run(
      this.session.builder.db
        .selectFrom(LOG)
        .select(['seq', ...ENTRY_COLUMNS])
        .where(inSegmentOf(span))
        .where(within(keys, 'key_seq'))
        .where(within(span))
        .orderBy('key_seq')
        .orderBy('seq'),
    );
    return rows.map(entryOf);
  }

  async remove(seqs: readonly number[]): Promise<number[]> {
    const removed = await removeSeqs(this.session, LOG, seqs);
    await new Settings(this.session).noteRemoved(Math.max(0, ...removed));
    return removed;
  }

  extent(): Promise<Span> {
    return extentOf(this.session, LOG);
  }

  private matchingQuery(filter: RowFilter, span: Span) {
    const { builder } = this.session;
    return keyedEntries(builder)
      .where(logMatches(builder, filter, span))
      .orderBy('seq');
  }
}
