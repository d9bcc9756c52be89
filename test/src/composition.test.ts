import { metrics as globalMetrics } from '@opentelemetry/api';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import { ManualTransactionAccess } from '../../infrastructure/access/manual-transaction';
import { WriterQueueAccess } from '../../infrastructure/access/writer-queue';
import { TOKENS } from '../../src';
import { otelObserver } from '../../src/otel';
import { FailingSqlAccess, ManualClock } from '../../src/testing';
import { containerFor, openInside } from '../support/container';
import { afterTest, CLICK, EMPTY, failure, KEY, newStore, START, times } from '../support/stores';

test.each([
  [{}, WriterQueueAccess],
  [{ writerQueue: false }, ManualTransactionAccess],
  [{ database: ':memory:' }, ManualTransactionAccess],
  [{ database: ':memory:', writerQueue: true }, WriterQueueAccess],
])('the flag picks the adapter with %j', async (options, Adapter) => {
  const { access, gate } = await openInside(newStore(), options);
  expect(access).toBeInstanceOf(Adapter);
  expect(await gate.record(CLICK)).toMatchObject({ kind: 'folded' });
});

test.each(['log.append', 'commit'])('a swapped SqlAccess can fail at %s', async (point) => {
  const store = newStore();
  const container = await containerFor(store);
  const failing = new FailingSqlAccess(await container.getAsync(TOKENS.SqlAccess));
  (await container.rebind(TOKENS.SqlAccess)).toConstantValue(failing);
  const gate = await container.getAsync(TOKENS.FoldGate);
  const claimed = { ...CLICK, claim: { scorerRunId: 'run', serveLedgerId: 'serve' } };

  failing.failNext(point);
  await expect(gate.applyFoldGateAndAppendEvent(claimed)).rejects.toMatchObject(
    failure('STORAGE', point),
  );
  expect(await store.rowCounts()).toEqual(EMPTY);
  expect(await gate.applyFoldGateAndAppendEvent(claimed)).toMatchObject({ kind: 'folded' });
});

test('an SqlAccess needs nothing but atomicUnit(work), and the clock can be swapped too', async () => {
  const container = await containerFor(newStore());
  const real = await container.getAsync(TOKENS.SqlAccess);
  (await container.rebind(TOKENS.SqlAccess)).toConstantValue({
    atomicUnit: (work) => real.atomicUnit(work),
  });
  (await container.rebind(TOKENS.Clock)).toConstantValue(new ManualClock(new Date(START + 5)));
  const gate = await container.getAsync(TOKENS.FoldGate);

  await Promise.all(times(3, () => gate.record(CLICK)));
  expect((await gate.history(KEY)).events).toMatchObject(times(3, { at: START + 5 }));
  await container.unbind(TOKENS.FoldGate);
  await expect(gate.posterior(KEY)).rejects.toMatchObject(failure('CLOSED'));
});

test("a wrapper's own work runs for every call, even if it passes the Batchable on", async () => {
  const container = await containerFor(newStore());
  const real = await container.getAsync(TOKENS.SqlAccess);
  let runs = 0;
  (await container.rebind(TOKENS.SqlAccess)).toConstantValue({
    atomicUnit: (work, batchable) => real.atomicUnit((unit) => (runs++, work(unit)), batchable),
  });
  const gate = await container.getAsync(TOKENS.FoldGate);
  await Promise.all(times(5, () => gate.record(CLICK)));
  expect([runs, (await gate.stats()).events]).toEqual([5, 5]);
});

test('an observer that throws or rejects fails no call', async () => {
  const observer = {
    onOutcomes: jest.fn(() => Promise.reject(new Error('no'))),
    onBatch: jest.fn(() => JSON.parse('no')),
  };
  const gate = await newStore().open({ observer });
  const outcome = await gate.record(CLICK);
  expect(observer.onOutcomes.mock.calls).toEqual([[[outcome]]]);
  expect(observer.onBatch.mock.calls).toMatchObject([[{ calls: 1, events: 1, queueDepth: 0 }]]);
});

test('the OpenTelemetry observer reports outcomes and batches', async () => {
  const reader = new (class extends MetricReader {
    async onShutdown() {}
    async onForceFlush() {}
  })();
  const gate = await newStore().open({ observer: otelObserver() });
  await gate.record({ ...CLICK, targetId: 'before the provider' });
  globalMetrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
  afterTest(() => globalMetrics.disable());
  await Promise.all(times(1200, () => gate.record(CLICK)));

  const { metrics } = (await reader.collect()).resourceMetrics.scopeMetrics[0];
  expect(
    Object.fromEntries(metrics.map(({ descriptor, dataPoints }) => [descriptor.name, dataPoints])),
  ).toMatchObject({
    'foldgate.outcomes': [
      { attributes: { kind: 'folded' }, value: 15 },
      { attributes: { kind: 'clamped' }, value: 1185 },
    ],
    'foldgate.batch.size': [{ value: { sum: 1200, max: 1000 } }],
    'foldgate.queue.depth': [{ value: { max: 200 } }],
    'foldgate.lock.wait': [{ value: { count: 2 } }],
  });
});
