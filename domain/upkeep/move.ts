import { FoldGateError } from '../fold-gate-error';
import type { FeedbackEvent } from '../gate/feedback-event';
import { compositeId, distinctKeys, NO_PROFILE, type Key } from '../gate/key';
import type { MoveRecord, Scope } from '../ports/move-repository';
import type { Sha256 } from '../ports/sha256';
import type { Unit, Work } from '../ports/sql-access';
import { quoted } from '../quoted';
import { retire } from '../writing/retire';
import { rowsOf, type Job } from './job';
import { copyFeedback } from './move-copies';

// A move first retires the keys of all its old targets, and then copies from those. Retired keys gain
// no feedback, so every move of a call reads the state before it, and a second run finds the same.
// A reset is a move to nowhere.

export interface MoveCall extends Scope {
  readonly id?: string;
  /** For each old target, the new ones. */
  readonly moves: ReadonlyMap<string, readonly string[]>;
}

export interface MoveCounts {
  /** False if its `id` had been applied before. */
  readonly applied: boolean;
  /** The keys that had feedback and now start afresh, and the events and votes that others gained. */
  readonly keys: number;
  readonly events: number;
}

export interface MoveJob extends Job {
  readonly sha256: Sha256;
  /** Unique to this call. */
  readonly nonce: string;
}

/** Runs a unit of one stage of a move. It gives nothing if another run has finished that stage. */
type InStage = <T>(work: Work<T>) => Promise<T | undefined>;

const KEYS_PER_UNIT = 500;

export async function move(job: MoveJob, call: MoveCall): Promise<MoveCounts> {
  const record = await job.access.atomicUnit((unit) => begin(unit, job, call));
  if (record.stage === 'done') return { applied: false, keys: 0, events: 0 };
  const inStage =
    (stage: MoveRecord['stage']): InStage =>
    (work) =>
      job.access.atomicUnit(async (unit) => {
        const now = await unit.moves.lock(record);
        return now?.prefix === record.prefix && now.stage === stage ? work(unit) : undefined;
      });

  const keys = await retireAll(job, call, record, inStage('retiring'));
  await inStage('retiring')((unit) => unit.moves.setStage(record, 'copying'));
  const events = await copyFeedback(job, call.moves, record, inStage('copying'));
  await inStage('copying')((unit) =>
    call.id === undefined ? unit.moves.remove(record) : unit.moves.setStage(record, 'done'),
  );
  return { applied: true, keys, events };
}

/**
 * Stores the move, or finds its earlier run. A move with no id is stored under a hash of its
 * content until it ends, so it can be resumed too.
 */
async function begin(unit: Unit, { sha256, nonce }: MoveJob, call: MoveCall): Promise<MoveRecord> {
  const { namespace, profileId, moves } = call;
  const content = [...moves].map(([from, to]) => JSON.stringify([from, ...to.toSorted()])).sort();
  const digest = sha256.of(JSON.stringify([profileId, content]));
  // A reset that was cut short starts again, so that it also takes the feedback that came since.
  const isReset = [...moves.values()].every((to) => to.length === 0);
  const id = call.id === undefined ? `content:${isReset ? nonce : digest}` : `id:${call.id}`;

  const earlier = await unit.moves.lock({ namespace, id });
  if (earlier && earlier.digest !== digest) {
    throw new FoldGateError(
      'ID_CONFLICT',
      `id ${quoted(call.id!)} is already used for other moves. Give each list of moves its own id.`,
    );
  }
  if (earlier) return earlier;

  const record = {
    namespace,
    profileId,
    id,
    digest,
    prefix: `move:${nonce}:`,
    stage: 'retiring',
  } as const;
  await Promise.all([unit.moves.add(record), unit.moves.noteChanged(call, [...moves.keys()])]);
  await movePins(unit, call);
  // Wait for open writers. One that is creating a key would otherwise be missed, and would not see the move either.
  if (profileId === undefined) await unit.keys.lockAll();
  return record;
}

/** The pins of a target that goes nowhere stay, so they outlast a reset. */
async function movePins({ pins }: Unit, { namespace, profileId, moves }: MoveCall): Promise<void> {
  const leaving = [...moves.keys()].filter((from) => moves.get(from)!.length > 0);
  const taken = await pins.take({ namespace, profileId }, leaving);
  await pins.add(
    taken.flatMap((pin) => moves.get(pin.targetId)!.map((targetId) => ({ ...pin, targetId }))),
  );
}

async function retireAll(job: MoveJob, call: MoveCall, record: MoveRecord, inStage: InStage) {
  const nowMs = job.clock.now();
  const resetOf = ({ namespace, profileId, targetId }: Key): FeedbackEvent => ({
    ...{ namespace, profileId, targetId, atMs: nowMs, receivedAtMs: nowMs },
    signal: 'reset',
    mode: 'forcedZero',
    id: record.prefix + job.sha256.of(compositeId(profileId, targetId)).slice(0, 16),
  });
  let retired = 0;
  for await (const keys of keysOf(job, call)) {
    for (let start = 0; start < keys.length; start += KEYS_PER_UNIT) {
      const events = keys.slice(start, start + KEYS_PER_UNIT).map(resetOf);
      const outcomes = await inStage((unit) => retire(unit, events, { evenIfBlank: false }));
      if (!outcomes) return retired;
      retired += outcomes.filter(({ kind }) => kind !== 'deduped').length;
      await job.reads.pause();
    }
  }
  return retired;
}

async function* keysOf(job: Job, { namespace, profileId, moves }: MoveCall): AsyncGenerator<Key[]> {
  if (profileId !== undefined) {
    yield Array.from(moves.keys(), (targetId) => ({ namespace, profileId, targetId }));
    return;
  }
  for await (const found of rowsOf(job, 'keys', ({ keys }, at) => keys.page({ namespace }, at))) {
    const moved = found.filter((key) => moves.has(key.targetId) && key.profileId !== NO_PROFILE);
    yield distinctKeys(moved).keys;
  }
}
