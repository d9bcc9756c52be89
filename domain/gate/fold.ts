import { FoldGateError, quoted } from '../fold-gate-error';
import {
  eventIdentity,
  voterIdentity,
  voterOf,
  type FeedbackEvent,
  type KeyedEvent,
  type NewLogRow,
  type Vote,
} from './feedback-event';
import { gateDecision } from './gate-decision';
import type { GateNumbers, Verdict, VoteNumbers } from './gate-outcome';
import { compositeId } from './key';
import { BLANK_STATE, massOf, withRow, withVote, type KeyState } from './key-state';
import { decayedMass } from './mass-accumulator';
import type { Policy } from './policy';
import { assertRetained } from './retention';
import { isImplicit } from './signal';

/** What was stored before the batch, read under its keys' locks. */
export interface Known {
  readonly states: ReadonlyMap<number, KeyState>;
  /** From `idInNamespace` to `eventIdentity`. */
  readonly ids: ReadonlyMap<string, string>;
  readonly claims: ReadonlySet<string>;
  readonly votes: ReadonlyMap<string, Vote>;
  readonly retainedFromMs: number;
}

export interface Folded {
  /** One for each event; none for a duplicate. */
  readonly verdicts: (Verdict | undefined)[];
  /** Only the keys that changed. */
  readonly states: Map<number, KeyState>;
  readonly rows: NewLogRow[];
  readonly claimants: FeedbackEvent[];
}

export function idInNamespace(event: Pick<FeedbackEvent, 'namespace' | 'id'>): string {
  return compositeId(event.namespace, event.id ?? '');
}

/** Decides a batch of events in order. Every write goes through here, and nothing here does I/O. */
export function fold(batch: readonly KeyedEvent[], known: Known, policy: Policy): Folded {
  const folded: Folded = { verdicts: [], states: new Map(), rows: [], claimants: [] };
  const ids = new Map(known.ids);
  const claims = new Set(known.claims);
  const votes = new Map(known.votes);

  for (const { keyId, event } of batch) {
    const id = event.id === undefined ? undefined : idInNamespace(event);
    const claim = event.claim?.identityIn(event.namespace);
    if ((id && isResent(event, ids.get(id))) || (claim && claims.has(claim))) {
      folded.verdicts.push(undefined);
      continue;
    }
    if (id) ids.set(id, eventIdentity(event));
    if (claim) {
      claims.add(claim);
      folded.claimants.push(event);
    }

    const { signal, weight, atMs } = event;
    let state = folded.states.get(keyId) ?? known.states.get(keyId) ?? BLANK_STATE;
    let verdict: Verdict;
    if (isImplicit(signal)) {
      assertRetained(event, known.retainedFromMs);
      verdict = gate(event, state, policy);
    } else {
      [verdict, state] = castVote(keyId, event, state, votes);
    }

    if (event.mode === 'bare') {
      state = { ...state, bare: state.bare.plus(verdict.effectiveWeight, atMs, policy) };
    } else {
      state = withRow(state, { signal, kind: verdict.kind, weight, atMs }, 1, policy);
      folded.rows.push({ keyId, event, verdict, metadata: metadataOf(event, verdict) });
    }
    folded.states.set(keyId, state);
    folded.verdicts.push(verdict);
  }
  return folded;
}

function isResent(event: FeedbackEvent, earlierIdentity: string | undefined): boolean {
  if (earlierIdentity === undefined) return false;
  if (earlierIdentity === eventIdentity(event)) return true;
  const { index, id = '' } = event;
  throw new FoldGateError(
    'ID_CONFLICT',
    `${index === undefined ? '' : `events[${index}].`}id ${quoted(id)} is already used for another key, signal or actor. Give each event its own id.`,
    { index },
  );
}

/** A late event is checked at its full weight, and adds only what is left of it by the key's clock. */
function gate(event: FeedbackEvent, state: KeyState, policy: Policy): GateNumbers {
  const { total: massBefore, atMs } = massOf(state, event.atMs, policy);
  if (event.mode === 'forcedZero') {
    return { kind: 'forcedZero', effectiveWeight: 0, massBefore, massAfter: massBefore };
  }
  const { kind, effectiveWeight } = gateDecision(massBefore, event.weight, policy.explicitWeight);
  const added = decayedMass(effectiveWeight, atMs - event.atMs, policy.halfLifeMs);
  return { kind, effectiveWeight, massBefore, massAfter: massBefore + added };
}

function castVote(
  keyId: number,
  event: FeedbackEvent,
  state: KeyState,
  votes: Map<string, Vote>,
): [VoteNumbers, KeyState] {
  const voter = voterOf(keyId, event);
  const earlier = voter && votes.get(voterIdentity(voter));
  if (earlier && earlier.atMs > event.atMs) {
    return [{ kind: 'superseded', effectiveWeight: 0 }, state];
  }
  if (voter) votes.set(voterIdentity(voter), event);
  return [
    { kind: 'folded', effectiveWeight: event.weight },
    withVote(state, earlier?.signal, event.signal),
  ];
}

/** The callback gets a copy, so that it cannot change what is stored. */
function metadataOf({ metadata }: FeedbackEvent, verdict: Verdict): string | undefined {
  return typeof metadata === 'function' ? metadata({ ...(verdict as GateNumbers) }) : metadata;
}
