import { NO_PROFILE, NO_TARGET } from '../../domain/gate/key';
import { SIGNALS } from '../../domain/gate/signal';
import { MAX_ITEMS_PER_CALL } from '../../domain/limits';
import { sketch } from './embedding';
import { feedbackEvent, gateFields, mode, recordFields } from './event';
import type { RowReader } from './import-rows';
import { checked, fields, invalid, parse } from './parse';
import { anything, flag, id, idProblem, limit, numberWhere, oneOf } from './values';

/** An export has these too. They are results, and the import works them out afresh. */
const RESULTS = [
  'eventId',
  'receivedAt',
  'kind',
  'reason',
  'effectiveWeight',
  'massBefore',
  'massAfter',
];

const schema = fields({
  ...recordFields,
  ...gateFields,
  profileId: id.nullable(),
  targetId: checked<string>((value) => (value === NO_TARGET ? undefined : idProblem(value))),
  signal: oneOf([...SIGNALS, 'reset', 'moved']),
  moved: fields({ from: id, signal: oneOf(SIGNALS) }).optional(),
  requestId: id.optional(),
  askerId: id.optional(),
  queryErased: flag.optional(),
  rankingOnly: flag.optional(),
  sketch,
  basePosition: limit.optional(),
  sharedBy: numberWhere(
    `a whole number up to ${MAX_ITEMS_PER_CALL}`,
    (count) => Number.isInteger(count) && count >= 0 && count <= MAX_ITEMS_PER_CALL,
  ).optional(),
  mode,
  ...Object.fromEntries(['line', 'source', ...RESULTS].map((name) => [name, anything])),
});

export const eventReader =
  (nowMs: number, actorId: string | undefined): RowReader =>
  (row) => {
    const input = parse(schema, row);
    const { targetId, profileId, moved, requestId } = input;
    const signal = input.signal === 'moved' ? moved?.signal : input.signal;
    if (!signal || (moved && input.signal !== 'moved'))
      throw invalid(['moved'], "goes with the signal 'moved', and only with that");
    const isOnNothing =
      requestId !== undefined && (input.sharedBy === 0 || signal === 'retraction');
    if (targetId === NO_TARGET && !isOnNothing) throw invalid(['targetId'], 'must not be empty');
    if (profileId === null && input.mode !== 'forcedZero' && targetId !== NO_TARGET)
      throw invalid(['profileId'], 'is missing: only a forced zero can have no profile');
    const event = feedbackEvent(
      Object.assign(input, {
        profileId: profileId ?? NO_PROFILE,
        actorId: actorId ?? input.actorId,
        signal,
        moved: moved && { from: moved.from },
      }),
      nowMs,
    );
    return { event, at: input.at };
  };
