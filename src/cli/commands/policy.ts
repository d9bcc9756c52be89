import { Duration } from 'luxon';
import type { PolicyOptions } from '../../index';
import { badUsage } from '../cli-error';
import { openGate, readPolicy, type CommonOptions } from '../open-gate';
import { withProgress } from '../progress';
import { printTable } from '../tables';
import { printJson, quoted } from '../terminal';

export async function policy(
  options: CommonOptions & { policy?: string; set?: string[] },
): Promise<void> {
  const stated = options.set ? policyOf(options.set) : await readPolicy(options.policy);
  await using gate = await openGate(options);
  const stored =
    stated === undefined
      ? gate.policy
      : await withProgress((onProgress) => gate.setPolicy(stated, { onProgress }));
  if (options.json) return printJson(stored);

  const { prior, halfLifeMs, ...weights } = stored;
  const halfLife = Duration.fromMillis(halfLifeMs, { locale: 'en-US' })
    .shiftTo('days', 'hours', 'minutes', 'seconds')
    .toHuman({ showZeros: false });
  const values = { ...weights, 'prior.alpha': prior.alpha, 'prior.beta': prior.beta };
  printTable([
    ['halfLifeMs', `${halfLifeMs} (${halfLife})`],
    ...Object.entries(values).map(([name, value]) => [name, String(value)]),
  ]);
}

/** The library checks the names and the ranges. */
function policyOf(pairs: readonly string[]): PolicyOptions {
  const [values, prior] = [new Map<string, number>(), new Map<string, number>()];
  for (const pair of pairs) {
    const [, ofPrior, name = '', value] = /^(prior\.)?(\w+)=(\S+)$/.exec(pair) ?? [];
    if (Number.isNaN(Number(value)))
      throw badUsage(`--set ${quoted(pair)} must be NAME=NUMBER, such as halfLifeMs=86400000.`);
    (ofPrior ? prior : values).set(name, Number(value));
  }
  return { prior: Object.fromEntries(prior), ...Object.fromEntries(values) };
}
