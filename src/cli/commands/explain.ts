import { massChart } from '../mass-chart';
import { openGate } from '../open-gate';
import { decimal, isoTime, printTable } from '../tables';
import { print, printJson } from '../terminal';
import { stoppedClock, type ReadingOptions } from './reading';

const CHARTED_EVENTS = 2000;
const QUERY_WIDTH = 50;

const listed = (counts: Record<string, number>) =>
  Object.entries(counts)
    .map(([name, count]) => `${count} ${name}`)
    .join(', ');

const shortened = (text = '') =>
  [...text].length > QUERY_WIDTH ? `${[...text].slice(0, QUERY_WIDTH - 1).join('')}…` : text;

export async function explain(
  options: ReadingOptions & { target: string; query?: string },
): Promise<void> {
  const key = {
    profileId: options.profile,
    namespace: options.namespace,
    targetId: options.target,
  };
  const clock = stoppedClock(options);
  await using gate = await openGate(options, { clock });
  const explanation = await gate.explain(key, { limit: options.limit, query: options.query });
  if (options.json) return printJson(explanation);

  const { posterior, interval, prior, explicit, implicit, counts, clampedBy, nextFoldAt, events } =
    explanation;
  printTable([
    [
      'mean',
      `${decimal(posterior.mean)} (90% between ${decimal(interval.low)} and ${decimal(interval.high)})`,
    ],
    ['implicit mass', `${decimal(posterior.implicitMass)} of a cap of ${implicit.cap}`],
    ['next click folds', nextFoldAt > clock.now() ? isoTime(nextFoldAt) : 'now'],
    ['events', listed(counts)],
    ['clamped by', listed(clampedBy)],
  ]);
  print('');
  printTable([
    ['', 'for', 'against'],
    ['prior', decimal(prior.alpha), decimal(prior.beta)],
    ['explicit', decimal(explicit.positive), decimal(explicit.negative)],
    ['implicit', decimal(implicit.positive), decimal(implicit.negative)],
  ]);
  if (events.length === 0) return;

  const history = await gate.history(key, { limit: CHARTED_EVENTS });
  print(
    `\n${massChart(history.events, { atMs: clock.now(), mass: posterior.implicitMass }, { ...gate.policy, cap: implicit.cap })}\n`,
  );
  printTable([
    ['time', 'signal', 'outcome', 'weight', 'actor', 'query'],
    ...events.map((event) => [
      isoTime(event.at),
      event.signal,
      event.reason ? `${event.kind} (${event.reason})` : event.kind,
      event.effectiveWeight,
      event.actorId ?? '',
      shortened(event.query),
    ]),
  ]);
}
