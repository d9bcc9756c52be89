import { plain, quoted } from './terminal';
import { periodOf, type PeriodOptions } from './time-arguments';

export interface ScopeOptions extends PeriodOptions {
  namespace?: string;
  allNamespaces?: true;
  profile?: string;
}

/** Which requests a command sums up. */
export function scopeOf(options: ScopeOptions) {
  const { namespace, allNamespaces, profile: profileId } = options;
  return { namespace, allNamespaces, profileId, ...periodOf(options) };
}

export function noneMatches(what: string, { namespace = 'default', allNamespaces }: ScopeOptions) {
  return plain(
    `No ${what} in ${allNamespaces ? 'any namespace' : `namespace ${quoted(namespace)}`} matches.`,
  );
}
