import { asClick } from '../../domain/importing/stored-rows';
import { sha256 } from '../sha256';
import type { RowReader } from './import-rows';
import { checked, expected, fields, invalid, parse } from './parse';
import { requestFields, requestOf } from './request';
import { anything, id, idProblem, listOf } from './values';

const idOrMark = checked<string | number | boolean>((value) => {
  if (typeof value === 'string') return idProblem(value);
  return [0, 1, false, true].includes(value as number)
    ? undefined
    : expected('an id, 0 or 1', value);
});

const schema = fields({
  ...requestFields,
  profileId: id,
  consumerKind: id.default('import'),
  shown: listOf(id),
  used: listOf(idOrMark),
  line: anything,
  source: anything,
});

/** `defaults` are for the rows that do not say. */
export const requestReader =
  (
    nowMs: number,
    actorId: string | undefined,
    defaults: { profileId?: string; namespace?: string },
  ): RowReader =>
  (row) => {
    const { profileId = defaults.profileId, namespace = defaults.namespace } = Object(
      row,
    ) as typeof defaults;
    const input = parse(schema, { ...Object(row), profileId, namespace });
    const { shown, requestId, at } = input;
    // The import makes an id for a row that has none, and the same one each time.
    const call = requestOf(
      Object.assign(input, { requestId: requestId ?? '', actorId: actorId ?? input.actorId }),
      nowMs,
    );
    const request = Object.assign(call, { targetIds: shown, used: usedIds(input.used, shown) });
    const event = Object.assign(asClick(request, shown, sha256), {
      mode: 'nominal' as const,
      id: requestId,
      atMs: request.atMs,
      receivedAtMs: nowMs,
    });
    return { event, request, at };
  };

function usedIds(used: readonly (string | number | boolean)[], shown: readonly string[]): string[] {
  if (used.every((each) => typeof each === 'string')) return [...new Set(used)];
  if (used.some((each) => typeof each === 'string'))
    throw invalid(
      ['used'],
      'must list ids, or have a 0 or 1 for each target shown, but mixes the two',
    );
  if (used.length !== shown.length)
    throw invalid(
      ['used'],
      `must have a 0 or 1 for each of the ${shown.length} targets shown, but has ${used.length}`,
    );
  return [...new Set(shown.filter((_, index) => used[index]))];
}
