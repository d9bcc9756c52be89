import { hasCode } from '../../domain/fold-gate-error';
import { NO_PROFILE } from '../../domain/gate/key';
import type { SpooledRow } from '../../domain/ports/import-spool';
import { IMPORT_BATCH_SIZE, type InvalidRow } from '../../domain/upkeep/import-events';
import { feedbackEvent, gateFields, mode, recordFields } from './event';
import { fields, invalid, parse } from './parse';
import { millisecondsOf } from './time';
import { anything, id } from './values';

/** An export has these too. They are results, and the import works them out afresh. */
const ignored = anything;

const schema = fields({
  ...recordFields,
  ...gateFields,
  profileId: id.nullable(),
  requestId: id.optional(),
  mode,
  line: ignored,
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
): AsyncGenerator<(SpooledRow | InvalidRow)[]> {
  let batch = [];
  let position = 0;
  for await (const row of rows) {
    batch.push(checkedRow(row, ++position, nowMs));
    if (batch.length < IMPORT_BATCH_SIZE) continue;
    yield batch;
    batch = [];
  }
  yield batch;
}

function checkedRow(row: unknown, position: number, nowMs: number): SpooledRow | InvalidRow {
  const { line = position, problem } = Object(row) as Partial<InvalidRow>;
  if (problem !== undefined) return { line, problem };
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
      event,
      statedAtMs: input.at === undefined ? undefined : millisecondsOf(input.at),
    };
  } catch (error) {
    if (hasCode(error, 'INVALID_INPUT')) return { line, problem: error.message };
    throw error;
  }
}
