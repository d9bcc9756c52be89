// One process under full load. It reports its event loop's delay, its rate and its memory.
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { createFoldGate, type FoldGateOptions } from 'foldgate';
import { CALLERS, forCalls, forMs, rate } from './measure';
import { LOOP_CALLERS, searches, traffic } from './searches';
import { ZIPF } from './workloads';

export interface Load {
  options: FoldGateOptions;
  seed: number;
  /** Each call is a `show` and a `used`, in place of a `record`. */
  isLoop?: boolean;
  /** Each stage runs for a time, or for a number of events. */
  stages: ({ ms: number } | { events: number })[];
}

export interface Stage {
  rate: number;
  p99Ms: number;
  maxMs: number;
  megabytes: number;
}

process.once('message', async ({ options, seed, stages, isLoop }: Load) => {
  await using gate = await createFoldGate(options);
  const next = ZIPF(seed);
  const call = isLoop ? searches(gate, traffic(seed)) : () => gate.record(next());
  const results: Stage[] = [];
  for (const stage of stages) {
    const delay = monitorEventLoopDelay({ resolution: 1 });
    delay.enable();
    const perSecond = await rate(
      isLoop ? LOOP_CALLERS : CALLERS,
      call,
      'ms' in stage ? forMs(stage.ms) : forCalls(stage.events),
    );
    delay.disable();
    results.push({
      rate: perSecond,
      p99Ms: delay.percentile(99) / 1e6,
      maxMs: delay.max / 1e6,
      megabytes: process.memoryUsage.rss() / 1e6,
    });
  }
  process.send!(results, () => process.disconnect());
});
process.send!('ready');
