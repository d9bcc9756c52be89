import { FoldGateError } from '../fold-gate-error';

export interface Policy {
  readonly implicitWeight: number;
  readonly explicitWeight: number;
  readonly correctionWeight: number;
  readonly halfLifeMs: number;
  /** The part of a key's cap that one actor may hold. 1 turns that limit off. */
  readonly actorShare: number;
  readonly prior: { readonly alpha: number; readonly beta: number };
}

export interface PolicyOptions extends Partial<Omit<Policy, 'prior'>> {
  readonly prior?: Partial<Policy['prior']>;
}

export const DEFAULT_POLICY: Policy = {
  implicitWeight: 0.1,
  explicitWeight: 1.5,
  correctionWeight: 2,
  halfLifeMs: 7 * 24 * 60 * 60 * 1000,
  actorShare: 0.2,
  prior: { alpha: 1, beta: 1 },
};

/** The most implicit mass that a key can hold: the weight of one explicit judgment. */
export function capOf(policy: Policy): number {
  return policy.explicitWeight;
}

/** The cap under the default policy. */
export const IMPLICIT_MASS_CAP = capOf(DEFAULT_POLICY);

function overlay(base: Policy, stated: PolicyOptions): Policy {
  return {
    implicitWeight: stated.implicitWeight ?? base.implicitWeight,
    explicitWeight: stated.explicitWeight ?? base.explicitWeight,
    correctionWeight: stated.correctionWeight ?? base.correctionWeight,
    halfLifeMs: stated.halfLifeMs ?? base.halfLifeMs,
    actorShare: stated.actorShare ?? base.actorShare,
    prior: {
      alpha: stated.prior?.alpha ?? base.prior.alpha,
      beta: stated.prior?.beta ?? base.prior.beta,
    },
  };
}

/** The policy of a new database. */
export function newPolicy(stated: PolicyOptions): Policy {
  const policy = overlay(DEFAULT_POLICY, stated);
  if (policy.implicitWeight > capOf(policy)) {
    throw new FoldGateError(
      'INVALID_CONFIG',
      `policy.implicitWeight (${policy.implicitWeight}) is above the cap, policy.explicitWeight (${capOf(policy)}), so no implicit event could fold. Lower it.`,
    );
  }
  return policy;
}

function namedValues({ prior, ...weights }: Policy): Record<string, number> {
  return { ...weights, 'prior.alpha': prior.alpha, 'prior.beta': prior.beta };
}

/** Stored mass means nothing under other constants, so a stated value must equal the stored one. */
export function assertSamePolicy(stored: Policy, stated: PolicyOptions): void {
  const storedValues = namedValues(stored);
  for (const [name, value] of Object.entries(namedValues(overlay(stored, stated)))) {
    // A database that is older than a setting takes the stated value when it is upgraded.
    if (name in storedValues && value !== storedValues[name]) {
      throw new FoldGateError(
        'POLICY_MISMATCH',
        `policy.${name} is ${value}, but the database was created with ${storedValues[name]}. Leave it out, or export and import into a new database.`,
      );
    }
  }
}
