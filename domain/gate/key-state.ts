import type { LoggedKind } from './gate-outcome';
import { MassAccumulator } from './mass-accumulator';
import type { Policy } from './policy';
import { isImplicit, type Signal, type VoteSignal } from './signal';

export interface SidedMass {
  readonly positive: MassAccumulator;
  readonly negative: MassAccumulator;
}

/** All that a posterior is computed from. */
export interface Evidence {
  /** Counts rather than weights, so that replacing a vote leaves no rounding behind. */
  readonly votes: Readonly<Record<VoteSignal, number>>;
  readonly implicit: SidedMass;
  /** Mass from the bare gate: it takes up the cap, but has no side and no log row. */
  readonly bare: MassAccumulator;
}

export interface KeyState extends Evidence {
  /** The key's rows now in the log. */
  readonly counts: Readonly<Record<LoggedKind, number>>;
}

/** The part of a log row that a key's state depends on. */
export interface WeighedRow {
  readonly signal: Signal;
  readonly kind: LoggedKind;
  readonly weight: number;
  readonly atMs: number;
}

export const NO_MASS: SidedMass = {
  positive: MassAccumulator.EMPTY,
  negative: MassAccumulator.EMPTY,
};

export const BLANK_STATE: KeyState = {
  votes: { explicit_positive: 0, explicit_negative: 0, correction: 0 },
  implicit: NO_MASS,
  bare: MassAccumulator.EMPTY,
  counts: { folded: 0, clamped: 0, forcedZero: 0, superseded: 0 },
};

export function clockOf({ implicit, bare }: Evidence): number {
  return Math.max(implicit.positive.clockMs, implicit.negative.clockMs, bare.clockMs);
}

/** The implicit mass at `atMs`, or at the key's clock if that is later. */
export function massOf(evidence: Evidence, atMs: number, policy: Policy) {
  const readAtMs = Math.max(atMs, clockOf(evidence));
  const positive = evidence.implicit.positive.massAt(readAtMs, policy);
  const negative = evidence.implicit.negative.massAt(readAtMs, policy);
  const bare = evidence.bare.massAt(readAtMs, policy);
  return { positive, negative, bare, total: positive + negative + bare, atMs: readAtMs };
}

export function rowCountOf({ counts }: KeyState): number {
  return counts.folded + counts.clamped + counts.forcedZero + counts.superseded;
}

export function hasNoMass({ positive, negative }: SidedMass): boolean {
  return positive.isEmpty && negative.isEmpty;
}

/** Nothing is known of the key, so it needs no row. */
export function isBlank(state: KeyState): boolean {
  return rowCountOf(state) === 0 && hasNoMass(state.implicit) && state.bare.isEmpty;
}

export function effectiveWeightOf(row: WeighedRow): number {
  return row.kind === 'folded' ? row.weight : 0;
}

/** A clamped row adds nothing, but still moves the clock. */
export function massWithRow(
  mass: SidedMass,
  row: WeighedRow,
  sign: 1 | -1,
  policy: Policy,
): SidedMass {
  if (!isImplicit(row.signal) || row.kind === 'forcedZero') return mass;
  const weight = sign * effectiveWeightOf(row);
  return row.signal === 'implicit_positive'
    ? { positive: mass.positive.plus(weight, row.atMs, policy), negative: mass.negative }
    : { positive: mass.positive, negative: mass.negative.plus(weight, row.atMs, policy) };
}

/** The state with a log row put in (`sign` 1) or taken out (-1). Votes change in `withVote`. */
export function withRow(state: KeyState, row: WeighedRow, sign: 1 | -1, policy: Policy): KeyState {
  const counts = { ...state.counts };
  counts[row.kind] += sign;
  const implicit = massWithRow(state.implicit, row, sign, policy);
  return { votes: state.votes, implicit, bare: state.bare, counts };
}

export function isVote(signal: Signal | undefined): signal is VoteSignal {
  return signal !== undefined && signal !== 'retraction' && !isImplicit(signal);
}

export function withVote(state: KeyState, replaced?: Signal, cast?: Signal): KeyState {
  const votes = { ...state.votes };
  if (isVote(replaced)) votes[replaced] -= 1;
  if (isVote(cast)) votes[cast] += 1;
  return { ...state, votes };
}
