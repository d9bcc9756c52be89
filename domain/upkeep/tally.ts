import { cast, voterOf, type Ballot } from '../gate/ballot';
import type { LogEntry } from '../gate/feedback-event';
import { BLANK_STATE, withBallot, withRow, type KeyState } from '../gate/key-state';
import type { Policy } from '../gate/policy';
import { isImplicit } from '../gate/signal';

export interface KeyTally {
  state: KeyState;
  /** By voter id. Absent until there is a vote. */
  ballots?: Map<string, Ballot>;
  readonly firstEventId?: number;
}

/** Keys added up from the stored weights of log rows. It never runs the gate. */
export class Tally {
  readonly keys = new Map<number, KeyTally>();

  /** Goes on from `base` and leaves it as it is, since the unit that adds to it may run again. */
  constructor(
    private readonly policy: Policy,
    private readonly base?: ReadonlyMap<number, KeyTally>,
  ) {}

  add(entry: LogEntry): void {
    const { keyId, eventId, signal, atMs, requestId, question, sharedBy } = entry;
    const key = this.keys.get(keyId) ?? this.start(keyId, eventId);
    key.state = withRow(key.state, entry, this.policy);
    if (entry.kind !== 'folded' || isImplicit(signal)) return;
    const { voterId } = voterOf(keyId, entry, eventId);
    const before = key.ballots?.get(voterId) ?? [];
    const after = cast({ eventId, signal, atMs, requestId, question, sharedBy }, before);
    (key.ballots ??= new Map<string, Ballot>()).set(voterId, after);
    key.state = withBallot(key.state, before, after);
  }

  of(keyId: number): Readonly<KeyTally> {
    return this.keys.get(keyId) ?? this.base?.get(keyId) ?? { state: BLANK_STATE };
  }

  private start(keyId: number, eventId: number): KeyTally {
    const { state, ballots, firstEventId = eventId } = this.of(keyId);
    const key = { state, ballots: ballots && new Map(ballots), firstEventId };
    this.keys.set(keyId, key);
    return key;
  }
}
