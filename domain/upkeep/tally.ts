import type { LogEntry } from '../gate/feedback-event';
import { BLANK_STATE, withRow, type KeyState } from '../gate/key-state';
import type { Policy } from '../gate/policy';

export interface KeyTally {
  readonly state: KeyState;
  readonly firstEventId?: number;
}

/** Keys' masses and counts, added up from the stored weights of log rows. It never runs the gate. */
export class Tally {
  readonly keys = new Map<number, KeyTally>();

  /** The sums start from `base`, which is never changed, because the unit may run again. */
  constructor(
    private readonly policy: Policy,
    private readonly base?: ReadonlyMap<number, KeyTally>,
  ) {}

  add(entry: LogEntry): void {
    const { state, firstEventId = entry.eventId } = this.of(entry.keyId);
    this.keys.set(entry.keyId, { state: withRow(state, entry, this.policy), firstEventId });
  }

  of(keyId: number): KeyTally {
    return this.keys.get(keyId) ?? this.base?.get(keyId) ?? { state: BLANK_STATE };
  }
}
