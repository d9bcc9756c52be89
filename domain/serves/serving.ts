import { FoldGateError, quoted } from '../fold-gate-error';
import { assertRetained } from '../gate/retention';
import type { Unit } from '../ports/sql-access';

export interface Served {
  readonly serveLedgerId: string;
  readonly targetId: string;
  /** From 1. */
  readonly position: number;
}

/** One list of targets that was shown. */
export interface Serving {
  readonly kind: 'serving';
  readonly namespace: string;
  readonly profileId?: string;
  readonly actorId?: string;
  readonly query?: string;
  readonly consumerKind?: string;
  readonly atMs: number;
  readonly serves: readonly Served[];
}

export interface ServeRef {
  readonly namespace: string;
  readonly serveLedgerId: string;
}

/** The part of a ledger row that a grade depends on. */
export interface LedgerRow {
  readonly seq: number;
  readonly profileId?: string;
  readonly targetId: string;
  readonly actorId?: string;
  readonly atMs: number;
}

/** An entry of a scorer's work list. `at` is in epoch milliseconds. */
export interface UngradedServe extends Served {
  readonly namespace: string;
  readonly profileId: string | null;
  readonly actorId: string | null;
  readonly query: string | null;
  readonly consumerKind: string | null;
  readonly at: number;
}

/** A serve before the cut could never be graded, and would block the scorer's work list. */
export async function addServings(unit: Unit, servings: readonly Serving[]): Promise<void> {
  const retainedFromMs = await unit.settings.retainedFromMs();
  for (const serving of servings) assertRetained(serving, retainedFromMs);
  await unit.serves.add(servings);
}

export interface Attribution {
  /** False if the serve already had a profile, which it keeps. */
  readonly attributed: boolean;
  readonly profileId: string;
}

export async function attribute(
  unit: Unit,
  ref: ServeRef,
  profileId: string,
): Promise<Attribution> {
  const [row] = await unit.serves.lock([ref]);
  if (!row) throw servesNotFound(ref.namespace, [ref.serveLedgerId]);
  if (row.profileId !== undefined) return { attributed: false, profileId: row.profileId };
  await unit.serves.attribute(row.seq, profileId);
  return { attributed: true, profileId };
}

const IDS_IN_MESSAGE = 3;

export function servesNotFound(namespace: string, ids: readonly string[]): FoldGateError {
  const shown = ids.slice(0, IDS_IN_MESSAGE).map(quoted).join(', ');
  const more = ids.length > IDS_IN_MESSAGE ? ` and ${ids.length - IDS_IN_MESSAGE} more` : '';
  return new FoldGateError(
    'NOT_FOUND',
    `Namespace ${quoted(namespace)} has no serve ${shown}${more}. Nothing was written. Check the namespace, or leave out the ids in error.ids if they were pruned or erased.`,
    { ids },
  );
}
