import { voterOf, type LogEntry } from '../gate/feedback-event';
import { BLANK_STATE, withRow, withVote, type KeyState } from '../gate/key-state';
import type { Policy } from '../gate/policy';
import type { Signal } from '../gate/signal';

interface KeyTally {
  state: KeyState;
  votes?: Map<string, Signal>;
}

/** Key states added up from the stored weights of log rows. It never runs the gate. */
export class Tally {
  private readonly keys = new Map<number, KeyTally>();

  /** Goes on from `base` and leaves it as it is, since the unit that adds to it may run again. */
  constructor(
    private readonly policy: Policy,
    private readonly base?: Tally,
  ) {}

  add(entry: LogEntry): void {
    const key = this.keys.get(entry.keyId) ?? this.start(entry.keyId);
    key.state = withRow(key.state, entry, 1, this.policy);
    if (entry.kind !== 'folded') return;
    const voter = voterOf(entry.keyId, entry);
    key.state = withVote(key.state, voter && key.votes?.get(voter.actorId), entry.signal);
    if (voter) (key.votes ??= new Map()).set(voter.actorId, entry.signal);
  }

  stateOf(keyId: number): KeyState {
    return this.keys.get(keyId)?.state ?? this.base?.stateOf(keyId) ?? BLANK_STATE;
  }

  keyIds(): number[] {
    return [...(this.base?.keyIds() ?? []), ...this.keys.keys()];
  }

  private start(keyId: number): KeyTally {
    const votes = this.base?.keys.get(keyId)?.votes;
    const key = { state: this.stateOf(keyId), votes: votes && new Map(votes) };
    this.keys.set(keyId, key);
    return key;
  }
}
