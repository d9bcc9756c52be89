import type { FeedbackEvent } from '../../domain/gate/feedback-event';
import type { Key } from '../../domain/gate/key';
import { capOf, type Policy } from '../../domain/gate/policy';
import { ScorerClaim } from '../../domain/gate/scorer-claim';
import { isImplicit, SIGNALS, weightOf, type Signal } from '../../domain/gate/signal';
import { askedIn } from '../../domain/question';
import { metadataText } from './metadata';
import { fields, invalid } from './parse';
import { eventTime, time, type Time } from './time';
import { anything, id, keyFields, oneOf, positive, query } from './values';

export const recordFields = {
  ...keyFields,
  signal: oneOf(SIGNALS),
  at: time.optional(),
  id: id.optional(),
  actorId: id.optional(),
  query: query.optional(),
  weight: positive.optional(),
  metadata: anything,
};

export const gateFields = {
  weight: positive.optional(),
  at: time.optional(),
  claim: fields({ scorerRunId: id, serveLedgerId: id }).optional(),
};

export const mode = oneOf(['nominal', 'forcedZero']).optional();

interface ParsedEvent extends Key {
  signal: Signal;
  mode?: FeedbackEvent['mode'];
  weight?: number;
  at?: Time;
  id?: string;
  actorId?: string;
  requestId?: string;
  query?: string;
  claim?: Pick<ScorerClaim, 'scorerRunId' | 'serveLedgerId'>;
  metadata?: unknown;
}

/** Applies the defaults, and the checks that span fields or need the clock or the policy. */
export function feedbackEvent(
  input: ParsedEvent,
  nowMs: number,
  policy: Policy,
  index?: number,
): FeedbackEvent {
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
  if (!isImplicit(signal) && (mode !== 'nominal' || claim)) {
    throw invalid(
      [...path, 'signal'],
      `is ${signal}, but mode and claim are only for implicit signals`,
    );
  }
  if (weight !== undefined && weight > capOf(policy)) {
    throw invalid(
      [...path, 'weight'],
      `is ${weight}, above the cap of ${capOf(policy)}, so it could never fold`,
    );
  }
  return {
    namespace: input.namespace,
    profileId: input.profileId,
    targetId: input.targetId,
    signal,
    mode,
    weight: weight ?? weightOf(signal, policy),
    atMs: eventTime(input.at, nowMs, path),
    receivedAtMs: nowMs,
    id: input.id,
    actorId: input.actorId,
    requestId: input.requestId,
    query: askedIn(input.query),
    claim: claim && new ScorerClaim(claim.scorerRunId, claim.serveLedgerId),
    metadata: metadataText(input.metadata, path),
    index,
  };
}
