import { eventBytes, type FeedbackEvent } from '../gate/feedback-event';
import { bytesOf, MAX_BYTES_PER_CALL } from '../limits';
import type { GradeCall, UseCall, VoteCall } from '../requests/reactions';
import type { ServeCall } from '../requests/request';

export interface RecordCall {
  readonly kind: 'record';
  readonly events: readonly FeedbackEvent[];
}

/** One caller's write. All kinds mix in a unit, so mixed traffic still shares its commits. */
export type WriteCall = RecordCall | ServeCall | UseCall | VoteCall | GradeCall;

/** How many targets a request has is not known until it is read. */
const USUAL_TARGETS = 5;

/** How many events a call makes, and how many bytes of metadata and queries they hold. */
export function loadOf(call: WriteCall): { size: number; bytes: number } {
  switch (call.kind) {
    case 'record':
      return {
        size: call.events.length,
        bytes: call.events.reduce((bytes, event) => bytes + eventBytes(event), 0),
      };
    case 'serve':
      return {
        size: call.targetIds.length || 1,
        bytes: bytesOf(call.query?.text) + bytesOf(call.metadata),
      };
    case 'grade':
      return { size: call.grades.length, bytes: 0 };
    case 'use':
      return { size: Math.max(call.targetIds.length, USUAL_TARGETS), bytes: 0 };
    case 'vote': {
      const size = call.targetIds?.length || USUAL_TARGETS;
      return { size, bytes: Math.min(size * bytesOf(call.metadata), MAX_BYTES_PER_CALL) };
    }
  }
}

/** Whether sending the call twice has the same effect as sending it once. */
export function isRepeatable(call: WriteCall): boolean {
  if (call.kind === 'serve') return call.isNamed;
  if (call.kind !== 'record') return true;
  return call.events.every((event) => event.id !== undefined || event.claim !== undefined);
}
