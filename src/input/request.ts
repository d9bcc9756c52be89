import { v7 as timeOrderedId } from 'uuid';
import type { z } from 'zod';
import { NO_QUESTION } from '../../domain/questions/question';
import type { EarlierPages } from '../../domain/reading/earlier-pages';
import type { Holdout } from '../../domain/requests/holdout';
import { MAX_EXAMPLE_TARGETS } from '../../domain/trust/example';
import type { ServeCall } from '../../domain/requests/request';
import { embedding, queryOf } from './embedding';
import { metadataText } from './metadata';
import { eventTime, time } from './time';
import { anything, id, namespace, pastedQuery } from './values';

export const requestFields = {
  requestId: id.optional(),
  profileId: id.optional(),
  namespace,
  query: pastedQuery,
  embedding,
  consumerKind: id.optional(),
  variant: id.optional(),
  actorId: id.optional(),
  at: time.optional(),
  metadata: anything,
};

/** Applies the defaults, and the checks that need the clock. The request has no targets yet. */
export function requestOf(
  input: z.infer<z.ZodObject<typeof requestFields>>,
  nowMs: number,
): ServeCall {
  return {
    kind: 'serve',
    namespace: input.namespace,
    requestId: input.requestId ?? timeOrderedId(),
    isNamed: input.requestId !== undefined,
    profileId: input.profileId,
    actorId: input.actorId,
    // A blank query is stored as it was given, though it is no question.
    query:
      queryOf(input) ??
      (input.query === undefined ? undefined : { question: NO_QUESTION, text: input.query }),
    consumerKind: input.consumerKind,
    variant: input.variant,
    metadata: metadataText(input.metadata),
    atMs: eventTime(input.at, nowMs),
    receivedAtMs: nowMs,
    targetIds: [],
    features: undefined,
    basePositions: undefined,
    takesStoredList: false,
    skipped: 0,
    afterRowId: undefined,
    holdout: undefined,
  };
}

/** The request with the list that was shown for it. */
export function serveCall(
  request: ServeCall,
  shown: readonly { targetId: string; features?: string; basePosition?: number }[],
  ofShow?: { earlier: EarlierPages | undefined; holdout: Holdout | undefined },
): ServeCall {
  const features = shown.slice(0, MAX_EXAMPLE_TARGETS).map((target) => target.features);
  return {
    ...request,
    takesStoredList: ofShow !== undefined,
    skipped: ofShow?.earlier?.count ?? 0,
    afterRowId: ofShow?.earlier?.lastRowId,
    holdout: ofShow?.holdout,
    // One target is no choice, and teaches no trust.
    features: (shown.length > 1 && features.join('')) || undefined,
    basePositions: shown.some(({ basePosition }) => basePosition)
      ? shown.map(({ basePosition = 0 }) => basePosition)
      : undefined,
    targetIds: shown.map(({ targetId }) => targetId),
  };
}
