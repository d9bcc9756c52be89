import { quoted } from '../quoted';
import { refusedField } from '../refusal';
import { eventIdentity, idInNamespace, type FeedbackEvent } from './feedback-event';

/** The ids and claims that are taken: those stored, and those of earlier events in the batch. */
export class Duplicates {
  /** From `idInNamespace` to `eventIdentity`. */
  private readonly ids = new Map<string, string>();
  private readonly claims = new Set<string>();

  constructor(
    private readonly storedIds: ReadonlyMap<string, string>,
    private readonly storedClaims: ReadonlySet<string>,
  ) {}

  /** Takes the event's id and claim. False, with nothing taken, if it is a duplicate. */
  take(event: FeedbackEvent): boolean {
    const id = event.id === undefined ? undefined : idInNamespace(event);
    const claim = event.claim?.identityIn(event.namespace);
    const earlier = id && (this.ids.get(id) ?? this.storedIds.get(id));
    if (earlier && earlier !== eventIdentity(event)) throw idConflict(event);
    if (earlier || (claim && (this.claims.has(claim) || this.storedClaims.has(claim))))
      return false;
    if (id) this.ids.set(id, eventIdentity(event));
    if (claim) this.claims.add(claim);
    return true;
  }

  /** Undoes a `take`, for a call that is refused. */
  giveBack(event: FeedbackEvent): void {
    if (event.id !== undefined) this.ids.delete(idInNamespace(event));
    if (event.claim) this.claims.delete(event.claim.identityIn(event.namespace));
  }
}

function idConflict({ index, id = '' }: FeedbackEvent): Error {
  return refusedField(
    'ID_CONFLICT',
    index,
    'id',
    `${quoted(id)} is already used for another key, signal or actor. Give each event its own id.`,
  );
}
