import { FoldGateError } from '../fold-gate-error';
import { MAX_WEIGHT, MIN_WEIGHT } from '../limits';

export interface Policy {
  readonly implicitWeight: number;
  readonly explicitWeight: number;
  readonly correctionWeight: number;
  readonly halfLifeMs: number;
  /** The part of a key's cap that one actor may hold. 1 turns that limit off. */
  readonly actorShare: number;
  readonly prior: { readonly alpha: number; readonly beta: number };
}

type Optional<Values> = { readonly [Name in keyof Values]?: Values[Name] | undefined };

export interface PolicyOptions extends Optional<Omit<Policy, 'prior'>> {
  readonly prior?: Optional<Policy['prior']> | undefined;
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

/** `base` with the stated values, if the gate can work under them. */
export function newPolicy(stated: PolicyOptions, base = DEFAULT_POLICY): Policy {
  const policy = overlay(base, stated);
  for (const [name, value] of Object.entries(namedValues(policy))) {
    const isWeight = name !== 'halfLifeMs' && name !== 'actorShare';
    if (!isWeight || (value >= MIN_WEIGHT && value <= MAX_WEIGHT)) continue;
    throw new FoldGateError(
      'INVALID_CONFIG',
      `policy.${name} must be from ${MIN_WEIGHT} to ${MAX_WEIGHT}, but is ${value}. Only the ratios of the weights and the prior matter, so scale them all alike.`,
    );
  }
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

/** Opening a gate never changes the stored policy. If it did, two versions of a service would undo each other's. */
export function assertSamePolicy(stored: Policy, stated: PolicyOptions): void {
  const storedValues = namedValues(stored);
  for (const [name, value] of Object.entries(namedValues(overlay(stored, stated)))) {
    // A database that is older than a setting takes the stated value when it is upgraded.
    if (name in storedValues && value !== storedValues[name]) {
      throw new FoldGateError(
        'POLICY_MISMATCH',
        `policy.${name} is ${value}, but the database has ${storedValues[name]}. Leave it out, or change the database's with setPolicy or \`foldgate policy\`.`,
      );
    }
  }
}
