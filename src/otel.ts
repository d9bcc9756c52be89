import { metrics, type Meter, type MeterProvider } from '@opentelemetry/api';
import type { Observer } from '../domain/ports/observer';

const SECONDS = [0.0005, 0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1, 5];

/** Reports outcomes and commits as OpenTelemetry metrics, by default to the global provider. */
export function otelObserver(meter?: Meter): Observer {
  if (meter) return observerOn(meter);
  // The global provider may be registered later, and meters from before that record nothing.
  let latest: { provider: MeterProvider; observer: Required<Observer> } | undefined;
  const current = () => {
    const provider = metrics.getMeterProvider();
    if (latest?.provider !== provider)
      latest = { provider, observer: observerOn(provider.getMeter('foldgate')) };
    return latest.observer;
  };
  return {
    onOutcomes: (outcomes) => current().onOutcomes(outcomes),
    onBatch: (batch) => current().onBatch(batch),
    onError: (error) => current().onError(error),
  };
}

function observerOn(meter: Meter): Required<Observer> {
  const sizes = (name: string, description: string) =>
    meter.createHistogram(name, { description, unit: '{event}' });
  const times = (name: string, description: string) =>
    meter.createHistogram(name, {
      description,
      unit: 's',
      advice: { explicitBucketBoundaries: SECONDS },
    });

  const outcomes = meter.createCounter('foldgate.outcomes', {
    description: 'Events by outcome',
    unit: '{event}',
  });
  const failures = meter.createCounter('foldgate.show.failures', {
    description: 'Calls of show that went on without the database',
    unit: '{call}',
  });
  const batchSize = sizes('foldgate.batch.size', 'Events in one commit');
  const queueDepth = sizes('foldgate.queue.depth', 'Events still waiting after a commit');
  const duration = times('foldgate.batch.duration', 'Time from the start of a unit to its commit');
  const lockWait = times('foldgate.lock.wait', 'Time until a unit held its locks');

  return {
    onOutcomes(committed) {
      for (const { kind } of committed) outcomes.add(1, { kind });
    },
    onBatch(batch) {
      batchSize.record(batch.events);
      queueDepth.record(batch.queueDepth);
      duration.record(batch.durationMs / 1000);
      lockWait.record(batch.lockWaitMs / 1000);
    },
    onError: ({ code }) => failures.add(1, { code }),
  };
}
