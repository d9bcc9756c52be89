import type { Key } from '../../domain/gate/key';
import type { Evidence, KeyState, SidedMass } from '../../domain/gate/key-state';
import { MassAccumulator } from '../../domain/gate/mass-accumulator';
import type { Row } from '../sql/connection';

export const KEY_COLUMNS = ['namespace', 'profile_id', 'target_id'] as const;
export const MASS_COLUMNS = [
  'positive_mass',
  'positive_clock_ms',
  'negative_mass',
  'negative_clock_ms',
] as const;
export const EVIDENCE_COLUMNS = [
  ...MASS_COLUMNS,
  'bare_mass',
  'bare_clock_ms',
  'upvotes',
  'downvotes',
  'corrections',
] as const;
export const COUNT_COLUMNS = ['folded', 'clamped', 'forced_zero', 'superseded'] as const;
export const STATE_COLUMNS = [...EVIDENCE_COLUMNS, ...COUNT_COLUMNS] as const;

// Each reader takes a row in which its columns begin at `start`.

export function keyAt(row: Row, start: number): Key {
  return {
    namespace: row[start] as string,
    profileId: row[start + 1] as string,
    targetId: row[start + 2] as string,
  };
}

function accumulatorAt(row: Row, start: number): MassAccumulator {
  return new MassAccumulator(Number(row[start]), Number(row[start + 1]));
}

export function massAt(row: Row, start: number): SidedMass {
  return { positive: accumulatorAt(row, start), negative: accumulatorAt(row, start + 2) };
}

export function evidenceAt(row: Row, start: number): Evidence {
  const votes = {
    explicit_positive: Number(row[start + 6]),
    explicit_negative: Number(row[start + 7]),
    correction: Number(row[start + 8]),
  };
  return { votes, implicit: massAt(row, start), bare: accumulatorAt(row, start + 4) };
}

export function countsAt(row: Row, start: number): KeyState['counts'] {
  return {
    folded: Number(row[start]),
    clamped: Number(row[start + 1]),
    forcedZero: Number(row[start + 2]),
    superseded: Number(row[start + 3]),
  };
}

export function stateAt(row: Row, start: number): KeyState {
  const { votes, implicit, bare } = evidenceAt(row, start);
  return { votes, implicit, bare, counts: countsAt(row, start + EVIDENCE_COLUMNS.length) };
}

export function keyValues(key: Key): string[] {
  return [key.namespace, key.profileId, key.targetId];
}

export function massValues({ positive, negative }: SidedMass): number[] {
  return [positive.mass, positive.clockMs, negative.mass, negative.clockMs];
}

/** For the state columns, and then `seq`. */
export function stateValues({ implicit, bare, votes, counts }: KeyState, keyId: number): number[] {
  return massValues(implicit).concat([
    bare.mass,
    bare.clockMs,
    votes.explicit_positive,
    votes.explicit_negative,
    votes.correction,
    counts.folded,
    counts.clamped,
    counts.forcedZero,
    counts.superseded,
    keyId,
  ]);
}
