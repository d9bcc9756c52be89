import { orRefusal, Refusal } from '../refusal';
import { admit, admitMoved, countsAsDemand, holderIdentity, isHeld } from './admission';
import {
  cast,
  isSuperseded,
  voterIdentity,
  voterOf,
  type Ballot,
  type BallotChange,
} from './ballot';
import { Duplicates } from './duplicates';
import {
  assertWithinCap,
  votedQuestionOf,
  type FeedbackEvent,
  type KeyedEvent,
  type NewLogRow,
} from './feedback-event';
import { GateOutcome, type Verdict } from './gate-outcome';
import { BLANK_STATE, withBallot, withBareMass, withRow, type KeyState } from './key-state';
import { MassAccumulator } from './mass-accumulator';
import type { Policy } from './policy';
import { assertRetained } from './retention';
import { isImplicit, weightOf } from './signal';

/** What was stored before the batch, read under its keys' locks. */
export interface Known {
  readonly states: ReadonlyMap<number, KeyState>;
  /** From `idInNamespace` to `eventIdentity`. */
  readonly ids: ReadonlyMap<string, string>;
  readonly claims: ReadonlySet<string>;
  /** By `holderIdentity`. */
  readonly holdings: ReadonlyMap<string, MassAccumulator>;
  /** By `voterIdentity`. */
  readonly ballots: ReadonlyMap<string, Ballot>;
  /** The metadata of the votes that an `onlyIfChanged` event may repeat, by event id. */
  readonly voteMetadata: ReadonlyMap<number, string>;
  readonly retainedFromMs: number;
  /** Rising and unused, enough for every event. */
  readonly eventIds: readonly number[];
}

/** What the calls so far have changed. */
export interface Folded {
  readonly states: Map<number, KeyState>;
  readonly holdings: Map<string, MassAccumulator>;
  readonly ballots: Map<string, BallotChange>;
  readonly rows: NewLogRow[];
  readonly claimants: FeedbackEvent[];
}

/** Decides the events of many calls in order. Every write goes through here, and it does no I/O. */
export class Fold {
  readonly folded: Folded = {
    states: new Map(),
    holdings: new Map(),
    ballots: new Map(),
    rows: [],
    claimants: [],
  };
  private readonly duplicates: Duplicates;
  /** The metadata of this batch's votes, by event id. `known` has that of earlier ones. */
  private readonly voteMetadata = new Map<number, string | undefined>();

  constructor(
    private readonly known: Known,
    private readonly policy: Policy,
  ) {
    this.duplicates = new Duplicates(known.ids, known.claims);
  }

  /** Gives an outcome for each event, or why none is written. A refused call changes nothing. */
  answer(call: readonly KeyedEvent[]): GateOutcome[] | Refusal {
    const taken: KeyedEvent[] = [];
    try {
      for (const keyed of call) {
        if (!this.duplicates.take(keyed.event)) continue;
        taken.push(keyed);
        if (!isImplicit(keyed.event.signal)) continue;
        assertWithinCap(keyed.event, this.policy);
        assertRetained(keyed.event, this.known.retainedFromMs);
      }
    } catch (error) {
      return this.refuse(taken, new Refusal(error));
    }
    let next = 0;
    const outcomes = call.map((keyed) =>
      keyed === taken[next] ? this.apply(taken[next++]!) : GateOutcome.deduped(),
    );
    // By now only a `buildMetadata` callback can have failed, and such an event is always alone in its call.
    return outcomes[0] instanceof Refusal
      ? this.refuse(taken, outcomes[0])
      : (outcomes as GateOutcome[]);
  }

  private refuse(taken: readonly KeyedEvent[], refusal: Refusal): Refusal {
    for (const { event } of taken) this.duplicates.giveBack(event);
    return refusal;
  }

  private apply(keyed: KeyedEvent): GateOutcome | Refusal {
    const { keyId, event } = keyed;
    const state = this.folded.states.get(keyId) ?? this.known.states.get(keyId) ?? BLANK_STATE;
    return isImplicit(event.signal) ? this.gate(keyed, state) : this.vote(keyed, state);
  }

  private gate(keyed: KeyedEvent, state: KeyState): GateOutcome | Refusal {
    const { keyId, event } = keyed;
    const { policy } = this;
    const { holdings } = this.folded;
    const holder = isHeld(event) && holderIdentity({ keyId, actorId: event.actorId! });
    const holding = holder
      ? (holdings.get(holder) ?? this.known.holdings.get(holder) ?? MassAccumulator.EMPTY)
      : undefined;
    const held = policy.actorShare < 1 ? holding : undefined;
    const { signal, mode, atMs, ignoresShares } = event;
    const offer = { signal, mode, weight: this.weightOf(event), atMs, ignoresShares };
    const verdict =
      event.moved && mode === 'nominal'
        ? admitMoved(offer, state, held, event.receivedAtMs, policy)
        : admit(offer, state, held, policy);

    // Ranking can remember a moved event even if the posterior has no room for it.
    if (event.moved && event.query && verdict.kind === 'clamped')
      return this.gate(
        { keyId, event: { ...event, mode: 'forcedZero', rankingOnly: true } },
        state,
      );

    const given = event.metadata;
    // The host's function gets a copy, so that it cannot change what is stored.
    const metadata = typeof given === 'function' ? orRefusal(() => given({ ...verdict })) : given;
    if (metadata instanceof Refusal) return metadata;

    if (event.claim) this.folded.claimants.push(event);
    if (holder && verdict.kind === 'folded')
      holdings.set(holder, holding!.plus(offer.weight, atMs, policy));
    if (mode !== 'bare')
      return this.log(
        keyed,
        state,
        verdict,
        metadata,
        countsAsDemand(verdict, offer, state, held, policy),
      );
    this.folded.states.set(keyId, withBareMass(state, verdict.effectiveWeight, atMs, policy));
    return verdict;
  }

  private vote(keyed: KeyedEvent, state: KeyState): GateOutcome {
    const { keyId, event } = keyed;
    const eventId = this.nextEventId;
    const { signal, atMs, requestId, sharedBy, basePosition } = event;
    const metadata = event.metadata as string | undefined;
    if (event.mode === 'forcedZero')
      return this.log(keyed, state, { kind: 'forcedZero', effectiveWeight: 0 }, metadata);
    const voter = voterOf({ keyId, actorId: event.actorId, requestId, eventId });
    const identity = voterIdentity(voter);
    const before = this.known.ballots.get(identity) ?? [];
    const ballot = this.folded.ballots.get(identity)?.after ?? before;

    // A vote is not a duplicate if it has new metadata, or names a target that was only part of a
    // vote on the answer.
    const standing = event.onlyIfChanged && ballot.find((each) => each.requestId === requestId);
    if (standing && standing.signal === signal && (sharedBy || !standing.sharedBy)) {
      const said =
        this.voteMetadata.get(standing.eventId) ?? this.known.voteMetadata.get(standing.eventId);
      if (metadata === undefined || metadata === said) return GateOutcome.deduped();
    }

    const question = votedQuestionOf(event);
    const vote = { eventId, signal, atMs, requestId, question, sharedBy, basePosition };
    if (isSuperseded(vote, ballot))
      return this.log(keyed, state, { kind: 'superseded', effectiveWeight: 0 }, metadata);
    const after = cast(vote, ballot);
    this.folded.ballots.set(identity, { ...voter, before, after });
    this.voteMetadata.set(eventId, metadata);
    const verdict = { kind: 'folded', effectiveWeight: this.weightOf(event) } as const;
    return this.log(keyed, withBallot(state, ballot, after), verdict, metadata);
  }

  private log(
    { keyId, event }: KeyedEvent,
    state: KeyState,
    verdict: Verdict,
    metadata: string | undefined,
    addsToDemand = true,
  ): GateOutcome {
    const { signal, atMs, moved, query } = event;
    // A moved event that is not admitted needs no row, because the log has its original.
    if (moved && verdict.kind !== 'folded' && !event.rankingOnly) return verdict;
    const weight = this.weightOf(event);
    const eventId = this.nextEventId;
    const row = {
      signal,
      kind: verdict.kind,
      reason: verdict.reason,
      weight,
      atMs,
      hasQuery: !!query,
    };
    this.folded.states.set(keyId, withRow(state, row, this.policy, addsToDemand));
    this.folded.rows.push({ eventId, keyId, event, weight, verdict, metadata });
    return GateOutcome.logged(verdict, eventId);
  }

  private weightOf({ weight, signal }: FeedbackEvent): number {
    return weight ?? weightOf(signal, this.policy);
  }

  private get nextEventId(): number {
    return this.known.eventIds[this.folded.rows.length]!;
  }
}
