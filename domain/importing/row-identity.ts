import type { FeedbackEvent } from '../gate/feedback-event';
import { compositeId } from '../gate/key';
import { DEFAULT_POLICY } from '../gate/policy';
import { weightOf } from '../gate/signal';
import type { Sha256 } from '../ports/sha256';

// An import recognises a row by its occasion and its actor. The occasion is the row's key, signal,
// claim and moment. The moment is its time, or its source file if it has no time. A row with no
// actor matches one with any actor. Equal rows within one import are separate events.

export const ID_PREFIX = 'import:';
export const SOURCE_PREFIX = `${ID_PREFIX}@`;

/** 96 bits, and only rows of the same moment can collide. */
const DIGEST_LENGTH = 16;

// A moment is written as the start of the ids of its rows, so that the log can be searched for it.
export const momentOfTime = (atMs: number) => `${ID_PREFIX}${atMs.toString(36)}:`;
export const momentOfSource = (sourceId: string, sha256: Sha256) =>
  `${SOURCE_PREFIX}${sha256.of(sourceId).slice(0, DIGEST_LENGTH)}:`;
export const momentIn = (id: string) => id.slice(0, id.indexOf(':', ID_PREFIX.length) + 1);

export type Occurrence = Pick<
  FeedbackEvent,
  'namespace' | 'profileId' | 'targetId' | 'signal' | 'actorId' | 'claim'
>;

export function occasionOf(moment: string, row: Occurrence): string {
  const { namespace, profileId, targetId, signal, claim } = row;
  const key = compositeId(namespace, profileId, targetId);
  return compositeId(
    moment,
    key,
    compositeId(signal, claim?.scorerRunId ?? '', claim?.serveLedgerId),
  );
}

/** What format 1 hashed beside the occasion and the actor. */
export interface Details {
  readonly mode: FeedbackEvent['mode'];
  readonly weight: number;
  readonly metadata: string | undefined;
}

/** Stored ids hold hashes of this text, so it must not change. */
export function contentOf(
  statedAtMs: number | undefined,
  row: Occurrence,
  details: Details,
): string {
  const { namespace, profileId, targetId, signal, actorId, claim } = row;
  const { mode, weight, metadata } = details;
  const claimed = claim && [claim.scorerRunId, claim.serveLedgerId];
  return JSON.stringify([
    statedAtMs,
    namespace,
    profileId,
    targetId,
    signal,
    mode,
    weight,
    actorId,
    claimed,
    metadata,
  ]);
}

/** For a row without an id. `number` counts the same rows from 1. A rerun makes the same id. */
export function idOf(
  moment: string,
  { statedAtMs, event }: { statedAtMs: number | undefined; event: Occurrence },
  number: number,
  sha256: Sha256,
): string {
  const weight = weightOf(event.signal, DEFAULT_POLICY);
  const content = contentOf(statedAtMs, event, { mode: 'nominal', weight, metadata: undefined });
  return `${moment}${sha256.of(content).slice(0, DIGEST_LENGTH)}:${number}`;
}

/** Format 1 gave all rows without a time this moment, and put their source into the hash. */
export const UNTIMED_OF_FORMAT_1 = momentOfTime(0);

export function isUntimedOfFormat1(
  row: Occurrence & Details & { id: string },
  sourceId: string,
  sha256: Sha256,
): boolean {
  const digest = sha256.of(sourceId + contentOf(undefined, row, row)).slice(0, DIGEST_LENGTH);
  return row.id.startsWith(UNTIMED_OF_FORMAT_1 + digest);
}
