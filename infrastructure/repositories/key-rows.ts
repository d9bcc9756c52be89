import { sql, type SelectQueryBuilder } from 'kysely';
import { Demand } from '../../domain/gate/demand';
import type { Evidence } from '../../domain/gate/evidence';
import type { Key, Profile } from '../../domain/gate/key';
import type { KeyState, RankedState, RowCounts } from '../../domain/gate/key-state';
import { MassAccumulator } from '../../domain/gate/mass-accumulator';
import { SidedMass } from '../../domain/gate/sided-mass';
import type { VoteCounts } from '../../domain/gate/signal';
import type { Compiler } from '../sql/compiler';
import type { Inputs } from '../sql/statements';
import type { Tables } from '../sql/tables';

type KeyRow = Tables['foldgate_keys'];
type Having<Columns extends readonly (keyof KeyRow)[]> = Pick<KeyRow, Columns[number]>;

export const KEY_COLUMNS = ['namespace', 'profile_id', 'target_id'] as const;
export const VOTE_COLUMNS = ['upvotes', 'downvotes', 'corrections'] as const;
export const MASS_COLUMNS = [
  'positive_mass',
  'positive_clock_ms',
  'negative_mass',
  'negative_clock_ms',
] as const;
export const EVIDENCE_COLUMNS = [
  ...VOTE_COLUMNS,
  ...MASS_COLUMNS,
  'bare_mass',
  'bare_clock_ms',
] as const;
const GENERAL_COLUMNS = [
  'general_positive_mass',
  'general_positive_clock_ms',
  'general_negative_mass',
  'general_negative_clock_ms',
] as const;
export const RANKED_COLUMNS = [...EVIDENCE_COLUMNS, ...GENERAL_COLUMNS, 'first_at_ms'] as const;
export const COUNT_COLUMNS = [
  'folded',
  'clamped_by_cap',
  'clamped_by_actor',
  'clamped_by_side',
  'forced_zero',
  'superseded',
] as const;
const DEMAND_COLUMNS = [
  'today_start_ms',
  'positive_today',
  'negative_today',
  'positive_earlier',
  'negative_earlier',
] as const;
export const STORED_COLUMNS = [
  'seq',
  ...RANKED_COLUMNS,
  ...COUNT_COLUMNS,
  ...DEMAND_COLUMNS,
  'streak',
  'removed_rows',
  'revision',
] as const;
export function keyOf(row: Having<typeof KEY_COLUMNS>): Key {
  return { namespace: row.namespace, profileId: row.profile_id, targetId: row.target_id };
}

/** `move` and `reset` leave retired keys with the same name. The one in use has `retired_by` 0. */
export const LIVE_COLUMNS = [...KEY_COLUMNS, 'retired_by'] as const;

export function liveRow({ namespace, profileId, targetId }: Key): Having<typeof LIVE_COLUMNS> {
  return { namespace, profile_id: profileId, target_id: targetId, retired_by: 0 };
}

export function keyRow(key: Key): Having<typeof KEY_COLUMNS> {
  return { namespace: key.namespace, profile_id: key.profileId, target_id: key.targetId };
}

/** The keys in use of one profile. They are found faster by their targets alone. */
export const ofProfile = (
  keys: SelectQueryBuilder<Tables, 'foldgate_keys', object>,
  profile: Inputs<Profile>,
) =>
  keys
    .where('namespace', '=', profile.namespace)
    .where('profile_id', '=', profile.profileId)
    .where('retired_by', '=', sql.lit(0));

export const KEY_TYPES = { namespace: 'text', profile_id: 'text', target_id: 'text' } as const;
export type KeyName = Having<typeof KEY_COLUMNS>;

/** A subquery for the id of the key with this name. A read that uses it can be sent together with the key's lock. */
export const keySeqOf = ({ db }: Compiler, key: Inputs<KeyName>) =>
  ofProfile(db.selectFrom('foldgate_keys'), { namespace: key.namespace, profileId: key.profile_id })
    .where('target_id', '=', key.target_id)
    .select('foldgate_keys.seq');

export function votesOf(row: Having<typeof VOTE_COLUMNS>): VoteCounts {
  return {
    explicit_positive: row.upvotes,
    explicit_negative: row.downvotes,
    correction: row.corrections,
  };
}

export function sidedMassOf(row: Having<typeof MASS_COLUMNS>): SidedMass {
  return new SidedMass(
    new MassAccumulator(row.positive_mass, row.positive_clock_ms),
    new MassAccumulator(row.negative_mass, row.negative_clock_ms),
  );
}

export function evidenceOf(row: Having<typeof EVIDENCE_COLUMNS>): Evidence {
  const bare = new MassAccumulator(row.bare_mass, row.bare_clock_ms);
  return { votes: votesOf(row), implicit: sidedMassOf(row), bare };
}

export function rankedStateOf(row: Having<typeof RANKED_COLUMNS>): RankedState {
  const { votes, implicit, bare } = evidenceOf(row);
  const general = new SidedMass(
    new MassAccumulator(row.general_positive_mass, row.general_positive_clock_ms),
    new MassAccumulator(row.general_negative_mass, row.general_negative_clock_ms),
  );
  return { votes, implicit, bare, general, firstAtMs: row.first_at_ms };
}

export function countsOf(row: Having<typeof COUNT_COLUMNS>): RowCounts {
  return {
    folded: row.folded,
    cap: row.clamped_by_cap,
    actorShare: row.clamped_by_actor,
    sideShare: row.clamped_by_side,
    forcedZero: row.forced_zero,
    superseded: row.superseded,
  };
}

export function storedKeyOf(row: Having<typeof STORED_COLUMNS>) {
  const { votes, implicit, bare, general, firstAtMs } = rankedStateOf(row);
  const demand = new Demand(
    row.today_start_ms,
    { positive: row.positive_today, negative: row.negative_today },
    { positive: row.positive_earlier, negative: row.negative_earlier },
  );
  const state: KeyState = {
    votes,
    implicit,
    bare,
    general,
    firstAtMs,
    counts: countsOf(row),
    demand,
    streak: row.streak,
    removals: row.removed_rows,
  };
  return { keyId: row.seq, state, revision: row.revision };
}

export function storedRow(
  keyId: number,
  state: KeyState,
  revision: number,
): Having<typeof STORED_COLUMNS> {
  const { votes, implicit, bare, general, counts, demand } = state;
  return {
    seq: keyId,
    upvotes: votes.explicit_positive,
    downvotes: votes.explicit_negative,
    corrections: votes.correction,
    positive_mass: implicit.positive.mass,
    positive_clock_ms: implicit.positive.clockMs,
    negative_mass: implicit.negative.mass,
    negative_clock_ms: implicit.negative.clockMs,
    bare_mass: bare.mass,
    bare_clock_ms: bare.clockMs,
    general_positive_mass: general.positive.mass,
    general_positive_clock_ms: general.positive.clockMs,
    general_negative_mass: general.negative.mass,
    general_negative_clock_ms: general.negative.clockMs,
    first_at_ms: state.firstAtMs,
    streak: state.streak,
    folded: counts.folded,
    clamped_by_cap: counts.cap,
    clamped_by_actor: counts.actorShare,
    clamped_by_side: counts.sideShare,
    forced_zero: counts.forcedZero,
    superseded: counts.superseded,
    removed_rows: state.removals,
    revision,
    today_start_ms: demand.dayStartMs,
    positive_today: demand.today.positive,
    negative_today: demand.today.negative,
    positive_earlier: demand.earlier.positive,
    negative_earlier: demand.earlier.negative,
  };
}
