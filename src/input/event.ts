import type { FeedbackEvent } from '../../domain/gate/feedback-event';
import type { Key } from '../../domain/gate/key';
import { ScorerClaim } from '../../domain/gate/scorer-claim';
import { isImplicit, isVote, SIGNALS, type LoggedSignal } from '../../domain/gate/signal';
import { MIN_WEIGHT } from '../../domain/limits';
import { ERASED_QUESTION } from '../../domain/questions/question';
import { embedding, queryOf, type Embedding } from './embedding';
import { metadataText } from './metadata';
import { fields, invalid } from './parse';
import { eventTime, time, type Time } from './time';
import { anything, id, keyFields, numberWhere, oneOf, query } from './values';

const weight = numberWhere(
  `a number from ${MIN_WEIGHT} up to the cap`,
  (value) => value >= MIN_WEIGHT,
).optional();

export const recordFields = {
  ...keyFields,
  signal: oneOf(SIGNALS),
  at: time.optional(),
  id: id.optional(),
  actorId: id.optional(),
  query: query.optional(),
  embedding,
  weight,
  metadata: anything,
};

export const gateFields = {
  weight,
  at: time.optional(),
  claim: fields({ scorerRunId: id, serveLedgerId: id }).optional(),
};

export const mode = oneOf(['nominal', 'forcedZero']).optional();

interface ParsedEvent extends Key {
  signal: LoggedSignal;
  moved?: FeedbackEvent['moved'];
  mode?: FeedbackEvent['mode'];
  weight?: number;
  at?: Time;
  id?: string;
  actorId?: string;
  requestId?: string;
  askerId?: string;
  query?: string;
  embedding?: Embedding;
  sketch?: string;
  rankingOnly?: boolean;
  queryErased?: boolean;
  sharedBy?: number;
  basePosition?: number;
  claim?: Pick<ScorerClaim, 'scorerRunId' | 'serveLedgerId'>;
  metadata?: unknown;
}

/** Applies the defaults, and the checks that span fields or need the clock. */
export function feedbackEvent(input: ParsedEvent, nowMs: number, index?: number): FeedbackEvent {
  const { signal, mode = 'nominal', weight, claim } = input;
  const path = index === undefined ? [] : ['events', index];
  if (signal === 'retraction' && input.actorId === undefined && input.requestId === undefined) {
    throw invalid(
      [...path, 'actorId'],
      'is missing: a retraction takes back the vote of one actor',
    );
  }
  if (!isImplicit(signal) && weight !== undefined)
    throw invalid([...path, 'weight'], `is only for implicit signals, and signal is ${signal}`);
  if (!isVote(signal) && (input.queryErased || input.sharedBy !== undefined)) {
    throw invalid(
      [...path, 'signal'],
      `is ${signal}, but queryErased and sharedBy are only for votes`,
    );
  }
  if (isImplicit(signal) && input.askerId !== undefined)
    throw invalid([...path, 'askerId'], `is only for votes, and signal is ${signal}`);
  // Only a late reaction to a request is a vote with no weight.
  const mayHaveMode = isImplicit(signal) || signal === 'reset' || input.requestId !== undefined;
  if ((!mayHaveMode && mode !== 'nominal') || (!isImplicit(signal) && claim)) {
    throw invalid(
      [...path, 'signal'],
      `is ${signal}, but mode and claim are only for implicit signals`,
    );
  }
  return {
    namespace: input.namespace,
    profileId: input.profileId,
    targetId: input.targetId,
    signal,
    mode,
    rankingOnly: input.rankingOnly,
    weight,
    atMs: eventTime(input.at, nowMs, path),
    receivedAtMs: nowMs,
    id: input.id,
    actorId: input.actorId,
    requestId: input.requestId,
    askerId: input.askerId,
    query: input.queryErased ? { question: ERASED_QUESTION } : queryOf(input, path),
    sharedBy: input.sharedBy,
    basePosition: input.basePosition,
    moved: input.moved,
    claim: claim && new ScorerClaim(claim.scorerRunId, claim.serveLedgerId),
    metadata: metadataText(input.metadata, path),
    index,
  };
}
