import { countedVote, type Ballot } from './ballot';
import { Demand } from './demand';
import { clockOf, type Evidence } from './evidence';
import type { ClampReason, LoggedKind } from './gate-outcome';
import { decayedMass, MassAccumulator } from './mass-accumulator';
import type { Policy } from './policy';
import { SidedMass } from './sided-mass';
import { isImplicit, NO_VOTES, sideOf, withVote, type LoggedSignal } from './signal';

// Every change to a key's state is a function in this file.

/** A key's rows now in the log. A clamped row counts under its reason. */
export type RowCounts = Readonly<Record<Exclude<LoggedKind, 'clamped'> | ClampReason, number>>;

/** What ranking reads of a key's state. */
export interface RankedState extends Evidence {
  /** The part of the implicit mass that is from logged events with no query. */
  readonly general: SidedMass;
  /** The time of its earliest event, or 0 if it has had none. */
  readonly firstAtMs: number;
}

export interface KeyState extends RankedState {
  readonly counts: RowCounts;
  readonly demand: Demand;
  /** How many of its latest events with a query were on one side. It is negative if they were against. */
  readonly streak: number;
  /** How many rows have left the log. If it is unchanged, a reader of the log has missed none. */
  readonly removals: number;
}

/** The part of a log row that a key's state depends on. */
export interface WeighedRow {
  readonly signal: LoggedSignal;
  readonly kind: LoggedKind;
  readonly reason?: ClampReason;
  readonly weight: number;
  readonly atMs: number;
  readonly hasQuery: boolean;
}

export const BLANK_STATE: KeyState = {
  votes: NO_VOTES,
  implicit: SidedMass.EMPTY,
  bare: MassAccumulator.EMPTY,
  general: SidedMass.EMPTY,
  firstAtMs: 0,
  counts: { folded: 0, cap: 0, actorShare: 0, sideShare: 0, forcedZero: 0, superseded: 0 },
  demand: Demand.NONE,
  streak: 0,
  removals: 0,
};

export function countsByKind(counts: RowCounts): Record<LoggedKind, number> {
  const { folded, forcedZero, superseded } = counts;
  const clamped = counts.cap + counts.actorShare + counts.sideShare;
  return { folded, clamped, forcedZero, superseded };
}

export function rowCountOf(counts: RowCounts): number {
  const { folded, clamped, forcedZero, superseded } = countsByKind(counts);
  return folded + clamped + forcedZero + superseded;
}

/** Whether the key has no feedback, and so needs no row. `unlogged` is its mass that no log row accounts for. */
export function isBlank(state: KeyState, unlogged = state.implicit): boolean {
  return rowCountOf(state.counts) === 0 && unlogged.isEmpty && state.bare.isEmpty;
}

export function effectiveWeightOf(row: WeighedRow): number {
  return row.kind === 'folded' ? row.weight : 0;
}

const isGated = (row: WeighedRow) => isImplicit(row.signal) && row.kind !== 'forcedZero';

/** An event that was clamped by `actorShare` does not count towards its side's part of the cap. */
const isDemand = (row: WeighedRow) => isGated(row) && row.reason !== 'actorShare';

/** A clamped row adds nothing, but still moves the clock. */
function massWith(mass: SidedMass, row: WeighedRow, sign: 1 | -1, policy: Policy): SidedMass {
  if (!isGated(row)) return mass;
  return mass.plus(sideOf(row.signal), sign * effectiveWeightOf(row), row.atMs, policy);
}

function generalWith({ general }: KeyState, row: WeighedRow, sign: 1 | -1, policy: Policy) {
  return row.hasQuery || row.kind !== 'folded' ? general : massWith(general, row, sign, policy);
}

/** 0 stands for no time. */
const earlierOf = (a: number, b: number) => (a && b ? Math.min(a, b) : a || b);

function countsWith(counts: RowCounts, { kind, reason }: WeighedRow, sign: 1 | -1): RowCounts {
  // Spelled out, because a spread would take several times as long.
  const { folded, cap, actorShare, sideShare, forcedZero, superseded } = counts;
  const changed = { folded, cap, actorShare, sideShare, forcedZero, superseded };
  changed[kind === 'clamped' ? reason! : kind] += sign;
  return changed;
}

/** With a new log row. Votes change in `withBallot`. */
export function withRow(
  state: KeyState,
  row: WeighedRow,
  policy: Policy,
  addsToDemand = true,
): KeyState {
  let { demand } = state;
  if (addsToDemand && isDemand(row)) {
    const clockMs = Math.max(clockOf(state), row.atMs);
    const left = decayedMass(row.weight, clockMs - row.atMs, policy.halfLifeMs);
    demand = demand.with(sideOf(row.signal), left, clockMs, policy);
  }
  return {
    votes: state.votes,
    implicit: massWith(state.implicit, row, 1, policy),
    bare: state.bare,
    general: generalWith(state, row, 1, policy),
    firstAtMs: earlierOf(state.firstAtMs, row.atMs || 1),
    counts: countsWith(state.counts, row, 1),
    demand,
    streak: state.streak,
    removals: state.removals,
  };
}

export function withBareMass(state: KeyState, weight: number, atMs: number, policy: Policy) {
  return { ...state, bare: state.bare.plus(weight, atMs, policy) };
}

export function withBallot(state: KeyState, before: Ballot, after: Ballot): KeyState {
  const votes = withVote(state.votes, countedVote(before)?.signal, -1);
  return { ...state, votes: withVote(votes, countedVote(after)?.signal, 1) };
}

/** A key's state beside its remainder, which is the weight of its pruned rows. */
export interface WholeKey {
  readonly state: KeyState;
  readonly remainder: SidedMass;
}

/** Resets a key that has no feedback left. Otherwise its clock and rounding errors would keep its row alive. */
function settled(state: KeyState, remainder: SidedMass): WholeKey {
  return { state: isBlank(state, remainder) ? BLANK_STATE : state, remainder };
}

function uncounted(state: KeyState, row: WeighedRow, policy: Policy): KeyState {
  return {
    ...state,
    general: generalWith(state, row, -1, policy),
    counts: countsWith(state.counts, row, -1),
    removals: state.removals + 1,
  };
}

/** The key after one of its rows is pruned. The row's weight stays, as part of the remainder. */
export function pruned({ state, remainder }: WholeKey, row: WeighedRow, policy: Policy): WholeKey {
  return settled(uncounted(state, row, policy), massWith(remainder, row, 1, policy));
}

/** The key after one of its rows is erased. The row's weight is taken out. */
export function erased({ state, remainder }: WholeKey, row: WeighedRow, policy: Policy): WholeKey {
  const implicit = massWith(state.implicit, row, -1, policy);
  const demand = isDemand(row)
    ? state.demand.without(sideOf(row.signal), row.weight, row.atMs, policy)
    : state.demand;
  return settled({ ...uncounted(state, row, policy), implicit, demand }, remainder);
}

/** Takes out the mass that no log row accounts for: that from `applyFoldGate`, and that of pruned rows. */
export function withoutUnlogged({ state, remainder }: WholeKey, policy: Policy): WholeKey {
  const implicit = state.implicit.plusAll(remainder, -1, policy);
  return settled({ ...state, implicit, bare: MassAccumulator.EMPTY }, SidedMass.EMPTY);
}

/** The state with the counts and the mass that its log adds up to. */
export function recounted(logged: KeyState, { state, remainder }: WholeKey, policy: Policy) {
  return {
    ...state,
    counts: logged.counts,
    general: logged.general,
    firstAtMs: earlierOf(state.firstAtMs, logged.firstAtMs),
    implicit: logged.implicit.plusAll(remainder, 1, policy),
  };
}

/** With the key's clock moved on to `clockMs`, if it is behind that. */
export function withClock(state: KeyState, clockMs: number, policy: Policy): KeyState {
  return { ...state, implicit: state.implicit.plus('positive', 0, clockMs, policy) };
}
