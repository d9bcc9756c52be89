import type { BetaQuantile } from '../domain/reading/explanation';

/** Loaded on first use, because most hosts never need it. */
export async function betaQuantile(): Promise<BetaQuantile> {
  const { beta } = await import('jstat');
  return (...parameters) => beta.inv(...parameters);
}
