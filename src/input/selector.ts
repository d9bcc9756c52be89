import { DEFAULT_NAMESPACE } from '../../domain/gate/key';
import type { RowFilter } from '../../domain/ports/row-filter';
import { fields, invalid, parse } from './parse';
import { allNamespaces, eventId, id } from './values';

/** Without either, it is the default namespace. */
export interface Namespaces {
  namespace?: string | undefined;
  allNamespaces?: true | undefined;
}

export const namespacesFields = { namespace: id.optional(), allNamespaces };

/** Gives nothing for all of them. */
export function namespaceIn({ namespace, allNamespaces }: Namespaces): string | undefined {
  if (allNamespaces && namespace !== undefined)
    throw invalid(['allNamespaces'], 'cannot be given together with namespace');
  return allNamespaces ? undefined : (namespace ?? DEFAULT_NAMESPACE);
}

const schema = fields({
  ...namespacesFields,
  profileId: id.optional(),
  targetId: id.optional(),
  actorId: id.optional(),
  id: id.optional(),
  eventId: eventId.optional(),
});

export function parseSelector(selector: unknown): RowFilter {
  const { allNamespaces, ...filter } = parse(schema, selector, ['selector']);
  // An unset variable must not widen an erasure from one person to everyone.
  for (const name of Object.keys(schema.shape)) {
    if (name in (selector as object) && (selector as Record<string, unknown>)[name] === undefined) {
      throw invalid(
        ['selector', name],
        'is undefined. Give it a value, or leave it out to match everything',
      );
    }
  }
  if ((filter.namespace === undefined) === (allNamespaces === undefined)) {
    throw invalid(['selector'], 'needs either namespace or allNamespaces: true, and not both');
  }
  return filter;
}
