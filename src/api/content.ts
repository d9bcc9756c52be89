import { randomUUID } from 'node:crypto';
import { MAX_ITEMS_PER_CALL, MAX_MOVE_TARGETS } from '../../domain/limits';
import type { Job } from '../../domain/upkeep/job';
import { move, type MoveCall, type MoveCounts } from '../../domain/upkeep/move';
import { questions, type QuestionReport } from '../../domain/upkeep/questions';
import { fields, invalid, parse } from '../input/parse';
import { namespaceIn, namespacesFields, type Namespaces } from '../input/selector';
import { periodFields, periodOf } from '../input/time';
import { id, limit, listOf, namespace, oneOf, onProgress } from '../input/values';
import { sha256 } from '../sha256';
import type { Context } from './context';
import type { JobOptions, Period } from './upkeep';

interface Scope extends JobOptions {
  namespace?: string | undefined;
  /** Default: every profile. */
  profileId?: string | undefined;
}

export interface MoveInput extends Scope {
  /** Unique in the namespace. With it, the moves are applied once however often they are sent. */
  id?: string | undefined;
  moves: readonly { from: string; to: readonly string[] }[];
}

/** For whoever owns the content. All of these are safe beside live writers. */
export interface Content {
  /** Each `to` gains the feedback that `from` had before the call, and `from` starts afresh. */
  move(input: MoveInput): Promise<MoveCounts>;
  /** The feedback so far on these targets stops counting. It stays in the log. */
  reset(input: Scope & { targetIds: readonly string[] }): Promise<MoveCounts>;
  /** The 20 questions that were asked most, or that fail most. */
  questions(
    options?: Scope &
      Namespaces &
      Period & { order?: 'asked' | 'failing' | undefined; limit?: number | undefined },
  ): Promise<QuestionReport[]>;
}

const scopeFields = { namespace, profileId: id.optional(), onProgress };
const moveInput = fields({
  ...scopeFields,
  id: id.optional(),
  moves: listOf(fields({ from: id, to: listOf(id) }), MAX_MOVE_TARGETS),
});
const resetInput = fields({ ...scopeFields, targetIds: listOf(id) });
const questionOptions = fields({
  ...scopeFields,
  ...namespacesFields,
  ...periodFields,
  order: oneOf(['asked', 'failing']).default('asked'),
  limit: limit.default(20),
});

/** The moves of one target are joined. */
function joined(moves: MoveInput['moves']): MoveCall['moves'] {
  if (moves.reduce((count, { to }) => count + to.length, 0) > MAX_MOVE_TARGETS)
    throw invalid(['moves'], `names more than ${MAX_MOVE_TARGETS} new targets in all. Split it`);
  const targets = new Map(moves.map(({ from }) => [from, new Set<string>()]));
  if (targets.size > MAX_ITEMS_PER_CALL)
    throw invalid(['moves'], `names more than ${MAX_ITEMS_PER_CALL} old targets. Split it`);
  for (const { from, to } of moves) for (const targetId of to) targets.get(from)!.add(targetId);
  return new Map(Array.from(targets, ([from, to]) => [from, [...to]]));
}

export function content(context: Context): Content {
  const jobOf = (report: Job['report']) => ({ ...context, report, sha256, nonce: randomUUID() });

  return {
    move(input) {
      const { moves, onProgress, ...call } = parse(moveInput, input);
      return move(jobOf(onProgress), { ...call, moves: joined(moves) });
    },

    reset(input) {
      const { targetIds, onProgress, ...scope } = parse(resetInput, input);
      return move(jobOf(onProgress), {
        ...scope,
        moves: new Map(targetIds.map((from) => [from, []])),
      });
    },

    questions(options = {}) {
      const { profileId, onProgress, order, limit, ...scope } = parse(questionOptions, options);
      const filter = { namespace: namespaceIn(scope), profileId, ...periodOf(scope) };
      return questions(jobOf(onProgress), filter, { order, limit });
    },
  };
}
