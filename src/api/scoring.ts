import { v7 as timeOrderedId } from 'uuid';
import type { GateOutcome } from '../../domain/gate/gate-outcome';
import { GRADES, type Grade } from '../../domain/serves/grading';
import {
  attribute,
  type Attribution,
  type Served,
  type UngradedServe,
} from '../../domain/serves/serving';
import { fields, parse } from '../input/parse';
import { eventTime, time } from '../input/time';
import { id, limit, listOf, namespace, oneOf, query } from '../input/values';
import type { Context } from './context';

export interface ServeInput {
  /** Leave it out if it is not known yet, and `attribute` the serve later. */
  profileId?: string;
  namespace?: string;
  /** In the order shown. */
  targetIds: readonly string[];
  query?: string;
  /** A label of your own for who asked, such as `'chat'`. */
  consumerKind?: string;
  actorId?: string;
  at?: Date | number;
}

export interface GradeInput {
  namespace?: string;
  /** A run grades each serve once, however often it is sent. */
  scorerRunId: string;
  grades: readonly { serveLedgerId: string; grade: Grade }[];
}

export interface Scoring {
  /** Notes what was shown, so that a scorer can grade it later. */
  serve(input: ServeInput): Promise<Served[]>;
  /** Oldest first, 100 by default. `after` is the last `serveLedgerId` of the page before. */
  ungraded(input?: {
    namespace?: string;
    limit?: number;
    after?: string;
  }): Promise<UngradedServe[]>;
  /** Gives a profile to a serve that had none, and puts it back on the `ungraded` list. */
  attribute(input: {
    namespace?: string;
    serveLedgerId: string;
    profileId: string;
  }): Promise<Attribution>;
  /** All or nothing. Grades fold in the order served; outcomes come in the order given. */
  grade(input: GradeInput): Promise<GateOutcome[]>;
}

const serving = fields({
  profileId: id.optional(),
  namespace,
  targetIds: listOf(id),
  query: query.optional(),
  consumerKind: id.optional(),
  actorId: id.optional(),
  at: time.optional(),
});
const workList = fields({ namespace, limit: limit.default(100), after: id.optional() });
const attribution = fields({ namespace, serveLedgerId: id, profileId: id });
const pass = fields({
  namespace,
  scorerRunId: id,
  grades: listOf(fields({ serveLedgerId: id, grade: oneOf(GRADES) })),
});

export function scoring({ access, reads, writer, clock }: Context): Scoring {
  return {
    async serve(input) {
      const { targetIds, at, ...shared } = parse(serving, input);
      const serves = targetIds.map((targetId, index) => ({
        serveLedgerId: timeOrderedId(),
        targetId,
        position: index + 1,
      }));
      await writer.write({ kind: 'serving', ...shared, atMs: eventTime(at, clock.now()), serves });
      return serves;
    },

    ungraded(input = {}) {
      const { namespace, after = '', limit } = parse(workList, input);
      return reads.snapshot(({ serves }) => serves.ungraded(namespace, after, limit));
    },

    attribute(input) {
      const { profileId, ...ref } = parse(attribution, input);
      return access.atomicUnit((unit) => attribute(unit, ref, profileId));
    },

    grade: (input) =>
      writer.write({ kind: 'pass', ...parse(pass, input), receivedAtMs: clock.now() }),
  };
}
