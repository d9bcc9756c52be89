import type { LoggedKind } from '../gate/gate-outcome';
import { countsByKind, rowCountOf } from '../gate/key-state';
import type { Policy } from '../gate/policy';
import type { Readers } from '../ports/read-access';

export interface Stats {
  readonly keys: number;
  readonly events: number;
  /** The events in the log, by outcome. */
  readonly counts: Readonly<Record<LoggedKind, number>>;
  readonly serves: number;
  readonly ungraded: number;
  readonly claims: number;
  /** The retention cut in epoch milliseconds, if there has been a prune. */
  readonly retainedFrom: number | null;
  readonly policy: Policy;
}

export async function stats(readers: Readers, filter: { namespace?: string }): Promise<Stats> {
  const { keys, counts } = await readers.keys.totals(filter);
  const { retainedFromMs, policy } = await readers.settings.get();
  return {
    keys,
    events: rowCountOf(counts),
    counts: countsByKind(counts),
    ...(await readers.requests.totals(filter)),
    claims: await readers.claims.count(filter),
    retainedFrom: retainedFromMs || null,
    policy,
  };
}
