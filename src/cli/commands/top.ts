import type { TopTarget } from '../../index';
import { openGate } from '../open-gate';
import { decimal, printTable } from '../tables';
import { plain, print, printError, printJson, quoted } from '../terminal';
import { stoppedClock, type ReadingOptions } from './reading';

/** Less than this part of one event's weight shows as none. */
const FADED = 0.05;

export async function top(options: ReadingOptions & { worst?: boolean }): Promise<void> {
  const { profile: profileId, namespace = 'default', limit } = options;
  await using gate = await openGate(options, { clock: stoppedClock(options) });
  const order = options.worst ? 'worst' : 'best';
  const targets = await gate.top({ profileId, namespace, limit, order });

  const { implicitWeight } = gate.policy;
  const hasFaded = ({ votes, implicitMass }: TopTarget) =>
    implicitMass < FADED * implicitWeight && Object.values(votes).every((count) => count === 0);
  if (targets.length > 0 && targets.every(hasFaded))
    printError('All the feedback on these has decayed. Give --now to see them at an earlier time.');

  if (options.json) return printJson(targets);
  if (targets.length === 0) {
    return print(
      plain(`Profile ${quoted(profileId)} has no feedback in namespace ${quoted(namespace)}.`),
    );
  }
  printTable([
    ['target', 'score', 'up', 'down', 'corrections', 'recent uses', 'passed over'],
    ...targets.map(({ targetId, mean, votes, implicit }) => [
      targetId,
      decimal(mean),
      votes.explicit_positive,
      votes.explicit_negative,
      votes.correction,
      ...[implicit.positive, implicit.negative].map((mass) => (mass / implicitWeight).toFixed(1)),
    ]),
  ]);
}
