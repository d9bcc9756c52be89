import { eventBytes } from '../../domain/gate/feedback-event';
import { orInvalid, type InvalidRow, type ReadRow } from '../../domain/importing/check-rows';
import { bytesOf, IMPORT_BATCH_SIZE, MAX_BYTES_PER_CALL } from '../../domain/limits';
import type { SpooledRow } from '../../domain/ports/import-spool';
import { loadOf } from '../../domain/writing/write-call';
import { invalid } from './parse';
import { millisecondsOf, type Time } from './time';
import { hasMethod } from './values';

/** Throws what is wrong with a row, if anything is. */
export type RowReader = (row: unknown) => Pick<SpooledRow, 'event' | 'request'> & { at?: Time };

export async function* checkedBatches(
  rows: AsyncIterable<unknown> | Iterable<unknown>,
  read: RowReader,
): AsyncGenerator<ReadRow[]> {
  const batch: ReadRow[] = [];
  let [position, bytes] = [0, 0];
  for await (const given of rows) {
    const row = checkedRow(given, ++position, read);
    if ('event' in row) bytes += rowBytes(row);
    if (batch.push(row) < IMPORT_BATCH_SIZE && bytes < MAX_BYTES_PER_CALL) continue;
    yield batch.splice(0);
    bytes = 0;
  }
  yield batch;
}

const rowBytes = ({ event, request }: ReturnType<RowReader>) =>
  request ? loadOf(request).bytes + bytesOf(request.targetIds.join()) : eventBytes(event);

function checkedRow(row: unknown, position: number, read: RowReader): ReadRow {
  const { line = position, source, problem, field } = Object(row) as Partial<InvalidRow>;
  if (source !== undefined && !(hasMethod(source, 'id') && hasMethod(source, 'placeOf')))
    throw invalid(['rows', position - 1, 'source'], 'must have the methods id and placeOf');
  if (problem !== undefined) return { line, source, problem, field };
  return orInvalid({ line, source }, () => {
    const { event, request, at } = read(row);
    const statedAtMs = at === undefined ? undefined : millisecondsOf(at);
    return { line, source, event, request, statedAtMs };
  });
}
