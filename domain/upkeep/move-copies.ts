import { distinct } from '../lists';
import { voterOf } from '../gate/ballot';
import type { FeedbackEvent, LogRow } from '../gate/feedback-event';
import { distinctKeys } from '../gate/key';
import { isImplicit, isVote } from '../gate/signal';
import type { MoveRecord } from '../ports/move-repository';
import type { Unit } from '../ports/sql-access';
import { NO_QUESTION, questionOf } from '../questions/question';
import { foldEvents } from '../writing/fold-events';
import { rowsOf, type Job } from './job';
import { rangeOf } from './key-check';

interface Copy {
  readonly eventId: number;
  readonly to: string;
}

const COPIES_PER_UNIT = 500;
const RESETS_PER_PAGE = 2000;

/** Gives the new targets the admitted and remembered events and the standing votes of the keys that a move has retired. */
export async function copyFeedback(
  job: Job,
  moves: ReadonlyMap<string, readonly string[]>,
  record: MoveRecord,
  inStage: (work: (unit: Unit) => Promise<number>) => Promise<number | undefined>,
): Promise<number> {
  const targetsByKey = await retiredBy(job, record, moves);
  if (targetsByKey.size === 0) return 0;
  const range = rangeOf(Array.from(targetsByKey.keys(), (keyId) => ({ keyId })));

  let copied = 0;
  const pending: Copy[] = [];
  const write = async () => {
    const copies = pending.splice(0);
    copied += (await inStage((unit) => writeCopies(unit, copies, job.clock.now()))) ?? 0;
    await job.reads.pause();
  };
  for await (const rows of rowsOf(job, 'log', ({ log }, at) => log.pageOfKeys(range, at))) {
    const counted = rows.filter(
      ({ kind, isRemembered, keyId }) =>
        (kind === 'folded' || isRemembered) && targetsByKey.has(keyId),
    );
    for (const { eventId, keyId } of counted.sort((a, b) => a.eventId - b.eventId))
      for (const to of targetsByKey.get(keyId)!)
        if (pending.push({ eventId, to }) === COPIES_PER_UNIT) await write();
  }
  await write();
  return copied;
}

/** The new targets of each key that has any, found through the move's `reset` events. */
async function retiredBy(
  { reads }: Job,
  { namespace, prefix }: MoveRecord,
  moves: ReadonlyMap<string, readonly string[]>,
) {
  const targetsByKey = new Map<number, readonly string[]>();
  for (let after: string | undefined = prefix; after; await reads.pause()) {
    const range = { namespace, after, before: `${prefix}~`, limit: RESETS_PER_PAGE };
    const resets: LogRow[] = await reads.read(({ log }) => log.inIdRange(range));
    for (const { keyId, targetId } of resets)
      if (moves.get(targetId)?.length) targetsByKey.set(keyId, moves.get(targetId)!);
    after = resets[RESETS_PER_PAGE - 1]?.id;
  }
  return targetsByKey;
}

/** Gives how many copies were written. A target gets each event only once, even if two moves lead to it. */
async function writeCopies(unit: Unit, copies: readonly Copy[], nowMs: number): Promise<number> {
  // They were found without a lock, so an erase may have removed some.
  const rows = await unit.log.lock([...new Set(copies.map(({ eventId }) => eventId))]);
  const counting = new Map((await stillCounting(unit, rows)).map((row) => [row.eventId, row]));
  const events = copies.flatMap(({ eventId, to }) => {
    const row = counting.get(eventId);
    return row ? copyOf(row, to, nowMs) : [];
  });

  const { keys, positions } = distinctKeys(events);
  const stored = await unit.keys.lock(keys);
  const wanted = distinct(
    events.map((event, index) => ({
      event,
      keyId: stored[positions[index]!]!.keyId,
      originId: event.moved!.originId!,
    })),
    ({ keyId, originId }) => `${keyId} ${originId}`,
  );
  const isCopied = await unit.log.hasCopies(wanted);
  // Each copy is its own call, so that one from before the retention cut is refused without the others.
  const answers = await foldEvents(
    unit,
    wanted.filter((_, index) => !isCopied[index]).map(({ event }) => [event]),
    (fold) => fold(),
  );
  return answers.filter((answer) => Array.isArray(answer) && 'eventId' in answer[0]!).length;
}

/** Leaves out retractions, and votes that were replaced. */
async function stillCounting({ votes }: Unit, rows: readonly LogRow[]): Promise<LogRow[]> {
  const ballots = await votes.ballotsOf(rows.filter(({ signal }) => isVote(signal)).map(voterOf));
  const standing = new Set([...ballots.values()].flat().map(({ eventId }) => eventId));
  return rows.filter(
    ({ signal, eventId }) => isImplicit(signal) || (isVote(signal) && standing.has(eventId)),
  );
}

/** The id, the claim and the metadata stay with the original. */
function copyOf(row: LogRow, targetId: string, nowMs: number): FeedbackEvent {
  const { namespace, profileId, signal, atMs, actorId, requestId, sharedBy, queryId, askerId } =
    row;
  const question = row.query === undefined ? row.question : questionOf(row.query);
  return {
    namespace,
    profileId,
    targetId,
    signal,
    atMs,
    actorId,
    requestId,
    askerId,
    sharedBy,
    basePosition: row.basePosition,
    mode: row.kind === 'folded' ? 'nominal' : 'forcedZero',
    rankingOnly: row.kind !== 'folded',
    weight: isImplicit(signal) ? row.weight : undefined,
    receivedAtMs: nowMs,
    query: question === NO_QUESTION ? undefined : { question, queryId },
    moved: { from: row.targetId, originId: row.moved?.originId ?? row.eventId },
  };
}
