import type { GateOutcome } from '../../domain/gate/gate-outcome';
import { VOTE_SIGNALS, type VoteSignal } from '../../domain/gate/signal';
import type { Ranked } from '../../domain/ranking/rank';
import { isFeaturesText } from '../../domain/ranking/stored-features';
import type { TargetOutcome } from '../../domain/requests/reactions';
import { GRADES, type Grade } from '../../domain/requests/request';
import type { Served } from '../../domain/requests/serve-id';
import { attribute, type Attribution } from '../../domain/writing/attribute';
import type { Embedding } from '../input/embedding';
import { metadataText } from '../input/metadata';
import { checked, fields, invalid, parse } from '../input/parse';
import { requestFields, requestOf, serveCall } from '../input/request';
import { anything, id, idProblem, limit, listOf, namespace, oneOf } from '../input/values';
import type { Context } from './context';

export interface RequestInput {
  /** Unique in the namespace, and made up if absent. It makes sending the request again harmless. */
  requestId?: string | undefined;
  /** Leave it out if it is not known yet, and `attribute` the serves later. */
  profileId?: string | undefined;
  namespace?: string | undefined;
  query?: string | undefined;
  /** Your model's vector for `query`. Give the one that you gave to `rank`. */
  embedding?: Embedding | undefined;
  /** A label of your own for who asked, such as `'chat'`. */
  consumerKind?: string | undefined;
  /** A label of your own for an experiment. */
  variant?: string | undefined;
  actorId?: string | undefined;
  at?: Date | number | undefined;
  /** Any JSON, up to 64 KiB: the answer, say. */
  metadata?: unknown;
}

type RankedEntry = Pick<Ranked<unknown>, 'targetId' | 'features'> & { basePosition?: number };

/** It takes one of the two lists, in the order shown. */
export interface ServeInput extends RequestInput {
  /** What `rank` gave, cut, filtered or reordered as it was shown. It also teaches trust. */
  ranked?: readonly RankedEntry[] | undefined;
  targetIds?: readonly string[] | undefined;
}

export interface UsedInput {
  namespace?: string | undefined;
  requestId: string;
  /** What was clicked, or what the answer drew on. */
  targetIds: readonly string[];
  /** Makes it this run's verdict on the whole request, rather than a live click. */
  scorerRunId?: string | undefined;
}

export interface VoteInput {
  namespace?: string | undefined;
  requestId: string;
  signal: VoteSignal | 'retraction';
  /** Without it, the vote is on the whole answer, and is shared among all that the request showed. */
  targetIds?: readonly string[] | undefined;
  /** Default: the request's actor, or else the request itself. */
  actorId?: string | undefined;
  metadata?: unknown;
}

export interface GradeInput {
  namespace?: string | undefined;
  /** A run grades each serve once, however often it is sent. */
  scorerRunId: string;
  grades: readonly { serveLedgerId: string; grade: Grade }[];
}

/** Each of these is all or nothing. */
export interface Serving {
  /** Notes a request: one question and the list that was shown for it. */
  serve(input: ServeInput): Promise<Served[]>;
  /** Each target gets an implicit positive, and those shown above it a negative. It can be sent again. */
  used(input: UsedInput): Promise<TargetOutcome[]>;
  /** A voter has one standing vote for each request and target, so it can be sent again. */
  vote(input: VoteInput): Promise<TargetOutcome[]>;
  /** Grades single serves. They fold in the order served; outcomes come in the order given. */
  grade(input: GradeInput): Promise<GateOutcome[]>;
  /** Gives a profile to a serve that had none, and puts it back on the work lists. */
  attribute(input: {
    namespace?: string | undefined;
    serveLedgerId: string;
    profileId: string;
  }): Promise<Attribution>;
}

const rankedEntry = checked<RankedEntry>((entry) => {
  const { targetId, features, basePosition = 1 } = Object(entry) as Record<string, unknown>;
  const isRanked = typeof features === 'string' && isFeaturesText(features);
  return isRanked && !idProblem(targetId) && limit.safeParse(basePosition).success
    ? undefined
    : 'must have the targetId, the features and any basePosition that rank() gave it';
});
const request = fields({
  ...requestFields,
  targetIds: listOf(id).optional(),
  ranked: listOf(rankedEntry).optional(),
});
const use = fields({ namespace, requestId: id, targetIds: listOf(id), scorerRunId: id.optional() });
const vote = fields({
  namespace,
  requestId: id,
  signal: oneOf([...VOTE_SIGNALS, 'retraction']),
  targetIds: listOf(id).optional(),
  actorId: id.optional(),
  metadata: anything,
});
const grades = fields({
  namespace,
  scorerRunId: id,
  grades: listOf(fields({ serveLedgerId: id, grade: oneOf(GRADES) })),
});
const attribution = fields({ namespace, serveLedgerId: id, profileId: id });

export function serving({ access, writer, clock }: Context): Serving {
  return {
    async serve(input) {
      const { targetIds, ranked, ...parsed } = parse(request, input);
      if (targetIds && ranked) throw invalid(['ranked'], 'takes the place of targetIds. Give one');
      const shown = ranked ?? targetIds?.map((targetId) => ({ targetId }));
      if (!shown) throw invalid(['targetIds'], 'is missing: give it, or give ranked');
      const call = serveCall(requestOf(parsed, clock.now()), shown);
      // An empty list with no `requestId` and no query is not stored: nobody could react to it, and
      // `questions` would not count it.
      return call.isNamed || shown.length > 0 || call.query !== undefined ? writer.write(call) : [];
    },

    used: (input) => writer.write({ kind: 'use', ...parse(use, input), receivedAtMs: clock.now() }),

    vote(input) {
      const parsed = parse(vote, input);
      const metadata = metadataText(parsed.metadata);
      return writer.write({ kind: 'vote', ...parsed, metadata, receivedAtMs: clock.now() });
    },

    grade: (input) =>
      writer.write({ kind: 'grade', ...parse(grades, input), receivedAtMs: clock.now() }),

    attribute(input) {
      const { profileId, ...ref } = parse(attribution, input);
      return access.atomicUnit((unit) => attribute(unit, ref, profileId));
    },
  };
}
