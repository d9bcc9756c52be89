import {
  eventIdentity,
  idInNamespace,
  type FeedbackEvent,
  type LogEntry,
} from '../../domain/gate/feedback-event';
import type { RememberedRow } from '../../domain/memory/remember';
import type {
  IdRange,
  KeyRange,
  LogRepository,
  VoterPlace,
} from '../../domain/ports/feedback-repositories';
import type { Cursor } from '../../domain/ports/page';
import type { RowFilter } from '../../domain/ports/row-filter';
import type { Session } from '../sql/session';
import { bySeq, query } from '../sql/statements';
import { namesOf } from '../sql/tables';
import { insert, removal, update } from '../sql/writes';
import {
  keyedEntries,
  lockBySeqs,
  LOG,
  matchingEvents,
  reserveSeqs,
  selectByIds,
  selectBySeqs,
  selectCopies,
  selectInIdRange,
  selectNewest,
  selectVotesByVoter,
  wholeRows,
} from './log-queries';
import { ENTRY_COLUMNS, entryOf, eventRow, keyedEntryOf, logRowOf } from './log-rows';
import { inSegmentOf, mapPage, pageOf, WHOLE_ROWS_PER_PAGE, within, type Span } from './pages';
import { noteRemoved } from './settings';

const insertRows = insert(LOG, namesOf(LOG));
const updateAskers = update(LOG, ['seq', 'request_id', 'question', 'query_seq', 'asker_id']);
const removeRows = removal(LOG, ['seq'], ['seq']);

export class Log implements LogRepository {
  constructor(private readonly session: Session) {}

  reserve(count: number): Promise<number[]> {
    return reserveSeqs(this.session, count);
  }

  async append(
    rows: readonly RememberedRow[],
    queryIds: ReadonlyMap<string, number>,
  ): Promise<void> {
    await this.session.write(insertRows(rows.map((row) => eventRow(row, queryIds))));
  }

  async identitiesOf(events: readonly Pick<FeedbackEvent, 'namespace' | 'id'>[]) {
    const inputs = events.map(({ namespace, id }) => ({ namespace, id: id! }));
    const rows = await this.session.send(selectByIds(inputs));
    return new Map(
      rows.map((row) => [idInNamespace(inputs[row.input]!), eventIdentity(keyedEntryOf(row))]),
    );
  }

  async inIdRange(range: IdRange) {
    const rows = await this.session.send(selectInIdRange(range));
    return rows.map((row) => Object.assign(logRowOf(row), { id: row.id! }));
  }

  async rowsOf(eventIds: readonly number[]) {
    return (await this.session.send(selectBySeqs(bySeq(eventIds)))).map(logRowOf);
  }

  async lock(eventIds: readonly number[]) {
    return (await this.session.send(lockBySeqs(bySeq(eventIds)))).map(logRowOf);
  }

  async hasCopies(wanted: readonly { keyId: number; originId: number }[]) {
    const inputs = wanted.map(({ keyId, originId }) => ({ key_seq: keyId, origin_seq: originId }));
    const found = new Set(
      (await this.session.send(selectCopies(inputs))).map(({ input }) => input),
    );
    return wanted.map((_, index) => found.has(index));
  }

  async newestOfKey(keyId: number, limit: number, beforeSeq = Number.MAX_SAFE_INTEGER) {
    return (await this.session.send(selectNewest({ keyId, beforeSeq, limit }))).map(logRowOf);
  }

  async votesByVoter(after: VoterPlace, lastKeyId: number, limit: number) {
    return (await this.session.send(selectVotesByVoter({ ...after, lastKeyId, limit }))).map(
      entryOf,
    );
  }

  async pageOfRows(filter: RowFilter, cursor?: Cursor) {
    const limit = WHOLE_ROWS_PER_PAGE;
    const read = (span: Span) =>
      query((compiler) => wholeRows(matchingEvents(compiler, filter, span), compiler).limit(limit));
    return mapPage(await pageOf(this.session, LOG, cursor, read, { limit }), logRowOf);
  }

  async page(filter: RowFilter, cursor?: Cursor) {
    const read = (span: Span) =>
      query((compiler) => keyedEntries(matchingEvents(compiler, filter, span), compiler));
    return mapPage(await pageOf(this.session, LOG, cursor, read), keyedEntryOf);
  }

  async pageOfKeys(keys: KeyRange, cursor?: Cursor) {
    const read = (span: Span) =>
      query(({ db }) =>
        db
          .selectFrom(LOG)
          .select(ENTRY_COLUMNS)
          .where(inSegmentOf(span))
          .where(within(keys, 'key_seq'))
          .where(within(span))
          .orderBy('key_seq')
          .orderBy('seq'),
      );
    return mapPage(await pageOf(this.session, LOG, cursor, read), entryOf);
  }

  async remove(eventIds: readonly number[]): Promise<number[]> {
    const [removed] = await Promise.all([
      this.session.send(removeRows(bySeq(eventIds))),
      // This keeps the number of a removed row from being given out again.
      this.session.write(noteRemoved(Math.max(0, ...eventIds))),
    ]);
    return removed.map(({ seq }) => seq);
  }

  async removeAskers(votes: readonly Pick<LogEntry, 'eventId' | 'requestId' | 'question'>[]) {
    const rows = votes.map(({ eventId, requestId, question }) => ({
      seq: eventId,
      request_id: requestId ?? null,
      question: question || null,
      query_seq: null,
      asker_id: null,
    }));
    await this.session.write(updateAskers(rows));
  }
}
