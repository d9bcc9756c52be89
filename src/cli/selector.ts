import type { Selector } from '../index';
import { badUsage } from './cli-error';

export interface SelectorOptions {
  namespace?: string;
  allNamespaces?: true;
  profile?: string;
  target?: string;
  actor?: string;
  id?: string;
  eventId?: string;
}

export function selectorOf({
  namespace,
  allNamespaces,
  profile,
  target,
  actor,
  id,
  eventId,
}: SelectorOptions): Selector {
  if (namespace === undefined && !allNamespaces)
    throw badUsage('Give --namespace or --all-namespaces.');
  const given = {
    namespace,
    allNamespaces,
    profileId: profile,
    targetId: target,
    actorId: actor,
    id,
    eventId,
  };
  return Object.fromEntries(
    Object.entries(given).filter(([, value]) => value !== undefined),
  ) as Selector;
}
