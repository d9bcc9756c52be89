import type { FoldGate, KeyInput, LoggedEvent } from '../../index';
import { badUsage } from '../cli-error';
import { massChart } from '../mass-chart';
import { openGate } from '../open-gate';
import { decimal, isoTime, listed, printTable, shortened } from '../tables';
import { print, printJson } from '../terminal';
import { printRequest } from './explain-request';
import { stoppedClock, type ReadingOptions } from './reading';

const CHARTED_EVENTS = 2000;
const COMMENT_WIDTH = 200;
const LAST_DATE_MS = 8.64e15;

export async function explain(
  options: Omit<ReadingOptions, 'profile'> &
    Partial<Record<'profile' | 'target' | 'query' | 'request', string>>,
): Promise<void> {
  const { namespace, profile: profileId, target: targetId, request: requestId, limit } = options;
  const clock = stoppedClock(options);
  if (requestId !== undefined) {
    await using gate = await openGate(options, { clock });
    const request = await gate.explainRequest({ namespace, requestId, limit });
    return options.json ? printJson(request) : printRequest(request);
  }
  if (profileId === undefined || targetId === undefined)
    throw badUsage('Give --profile and --target, or --request.');
  const key = { profileId, namespace, targetId };
  await using gate = await openGate(options, { clock });
  const explanation = await gate.explain(key, { limit, query: options.query });
  if (options.json) return printJson(explanation);

  const { posterior, interval, prior, explicit, implicit, counts, clampedBy, nextFoldAt, events } =
    explanation;
  printTable([
    [
      'score',
      `${decimal(posterior.mean)} (90% between ${decimal(interval.low)} and ${decimal(interval.high)})`,
    ],
    ['implicit mass', `${decimal(posterior.implicitMass)} of a cap of ${implicit.cap}`],
    [
      'next click folds',
      nextFoldAt <= clock.now() ? 'now' : nextFoldAt > LAST_DATE_MS ? 'never' : isoTime(nextFoldAt),
    ],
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
      event.moved ? `${event.moved.signal}, from ${event.moved.from}` : event.signal,
      event.reason ? `${event.kind} (${event.reason})` : event.kind,
      event.effectiveWeight,
      event.actorId ?? '',
      shortened(event.query),
    ]),
  ]);

  const comments = await latestComments(gate, key, limit);
  if (comments.length === 0) return;
  print('');
  printTable([
    ['eventId', 'signal', 'actor', 'query', 'what they wrote'],
    ...comments.map(({ eventId, signal, actorId = '', query, metadata }) => [
      eventId,
      signal,
      actorId,
      shortened(query),
      shortened(typeof metadata === 'string' ? metadata : JSON.stringify(metadata), COMMENT_WIDTH),
    ]),
  ]);
}

/** The latest votes that have metadata. Among all events, clicks would soon bury them. */
async function latestComments(gate: FoldGate, key: KeyInput, limit = 10): Promise<LoggedEvent[]> {
  const selector = { ...key, namespace: key.namespace ?? 'default' };
  const signal = ['explicit_positive', 'explicit_negative', 'correction'] as const;
  const comments: LoggedEvent[] = [];
  for await (const event of gate.exportEvents(selector, { signal }))
    if (event.metadata !== undefined && comments.push(event) > limit) comments.shift();
  return comments.reverse();
}
