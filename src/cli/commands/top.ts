import { openGate } from '../open-gate';
import { decimal, printTable } from '../tables';
import { plain, print, printJson, quoted } from '../terminal';
import { stoppedClock, type ReadingOptions } from './reading';

export async function top(options: ReadingOptions): Promise<void> {
  const { profile: profileId, namespace = 'default', limit } = options;
  await using gate = await openGate(options, { clock: stoppedClock(options) });
  const targets = await gate.top({ profileId, namespace, limit });

  if (options.json) return printJson(targets);
  if (targets.length === 0) {
    return print(
      plain(`Profile ${quoted(profileId)} has no feedback in namespace ${quoted(namespace)}.`),
    );
  }
  printTable([
    ['target', 'mean', 'alpha', 'beta', 'implicit mass'],
    ...targets.map(({ targetId, mean, alpha, beta, implicitMass }) => [
      targetId,
      ...[mean, alpha, beta, implicitMass].map(decimal),
    ]),
  ]);
}
