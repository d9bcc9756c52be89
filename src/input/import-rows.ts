import { hasCode } from '../../domain/fold-gate-error';
import { eventBytes } from '../../domain/gate/feedback-event';
import { NO_PROFILE } from '../../domain/gate/key';
import type { InvalidRow, ReadRow } from '../../domain/importing/check-rows';
import { IMPORT_BATCH_SIZE, MAX_BYTES_PER_CALL } from '../../domain/limits';
import { feedbackEvent, gateFields, mode, recordFields } from './event';
import { fields, invalid, parse } from './parse';
import { millisecondsOf } from './time';
import { anything, flag, hasMethod, id, limit } from './values';

/** An export has these too. They are results, and the import works them out afresh. */
const ignored = anything;

const schema = fields({
  ...recordFields,
  ...gateFields,
  profileId: id.nullable(),
  requestId: id.optional(),
  queryErased: flag.optional(),
  sharedBy: limit.optional(),
  mode,
  line: ignored,
  source: ignored,
  eventId: ignored,
  receivedAt: ignored,
  kind: ignored,
  reason: ignored,
  effectiveWeight: ignored,
  massBefore: ignored,
  massAfter: ignored,
});

export async function* checkedBatches(
  rows: AsyncIterable<unknown> | Iterable<unknown>,
  nowMs: number,
): AsyncGenerator<ReadRow[]> {
  const batch: ReadRow[] = [];
  let [position, bytes] = [0, 0];
  for await (const given of rows) {
    const row = checkedRow(given, ++position, nowMs);
    if ('event' in row) bytes += eventBytes(row.event);
    if (batch.push(row) < IMPORT_BATCH_SIZE && bytes < MAX_BYTES_PER_CALL) continue;
    yield batch.splice(0);
    bytes = 0;
  }
  yield batch;
}

function checkedRow(row: unknown, position: number, nowMs: number): ReadRow {
  const { line = position, source, problem } = Object(row) as Partial<InvalidRow>;
  if (source !== undefined && !(hasMethod(source, 'id') && hasMethod(source, 'placeOf')))
    throw invalid(['rows', position - 1, 'source'], 'must have the methods id and placeOf');
  if (problem !== undefined) return { line, source, problem };
  try {
    const input = parse(schema, row);
    if (input.profileId === null && input.mode !== 'forcedZero') {
      throw invalid(['profileId'], 'is missing: only a forced zero can have no profile');
    }
    const event = feedbackEvent(
      Object.assign(input, { profileId: input.profileId ?? NO_PROFILE }),
      nowMs,
    );
    return {
      line,
      source,
      event,
      statedAtMs: input.at === undefined ? undefined : millisecondsOf(input.at),
    };
  } catch (error) {
    if (hasCode(error, 'INVALID_INPUT')) return { line, source, problem: error.message };
    throw error;
  }
}
