import type { Unit } from '../ports/sql-access';
import { servesNotFound, type ServeRef } from '../requests/request';
import { Ledger } from './ledger';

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
  const ledger = await Ledger.lock(unit, [], [ref]);
  const found = ledger.findServe(ref);
  if (!found) throw servesNotFound(ref.namespace, [ref.serveLedgerId]);
  const { request, serve } = found;
  if (serve.profileId !== undefined) return { attributed: false, profileId: serve.profileId };

  // Without a profile, the serve's grade and clicks had no weight. So they may be given again.
  ledger.change(request.rowId, serve.position, { profileId, grade: undefined, click: undefined });
  await unit.requests.save(ledger.changed());
  return { attributed: true, profileId };
}
