import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { FoldGate } from 'foldgate';
import { times } from '../report';
import { elapsedMs } from './measure';
import type { Place } from './places';
import { PROFILE, targetOf, ZIPF } from './workloads';

export const CLI = join(__dirname, '../../dist/src/cli/main.js');
export const DAY = 86_400_000;

const REPORT_MEMORY =
  'data:text/javascript,process.on("exit", () => console.error(process.resourceUsage().maxRSS))';

/** Runs Node to its end, and gives the wall time and the peak resident memory. */
export async function runNode(args: string[]): Promise<{ ms: number; megabytes: number }> {
  const startMs = performance.now();
  const child = spawn(process.execPath, ['--import', REPORT_MEMORY, ...args], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
  if (status !== 0) throw new Error(stderr);
  return {
    ms: performance.now() - startMs,
    megabytes: (Number(stderr.trim().split('\n').at(-1)) * 1024) / 1e6,
  };
}

export function runCommand({ options }: Place, ...args: string[]) {
  return runNode([
    CLI,
    ...args,
    '--db',
    options.database,
    ...(options.schema ? ['--schema', options.schema] : []),
  ]);
}

/** A CSV of Zipf clicks with ISO times, scattered over 30 days that ended 2 days ago. */
export function writeLog({ folder }: Place, rows: number, seed: number): string {
  const [path, next, endMs] = [join(folder, 'log.csv'), ZIPF(seed), Date.now() - 2 * DAY];
  appendFileSync(path, 'profileId,targetId,signal,at\n');
  for (let done = 0; done < rows; done += 10_000) {
    const lines = times(10_000, (index) => {
      const { profileId, targetId, signal } = next();
      const at = new Date(endMs - (((done + index) * 0.618033988749) % 1) * 30 * DAY);
      return `${profileId},${targetId},${signal},${at.toISOString()}\n`;
    });
    appendFileSync(path, lines.join(''));
  }
  return path;
}

/** Runs a job while another process writes every 10 ms, and gives that writer's longest wait. */
export async function besideWriter<T>(
  gate: FoldGate,
  job: Promise<T>,
): Promise<T & { waitMs: number }> {
  let [isRunning, waitMs] = [true, 0];
  const done = job.finally(() => (isRunning = false));
  while (isRunning) {
    waitMs = Math.max(
      waitMs,
      await elapsedMs(() =>
        gate.record({ profileId: PROFILE, targetId: targetOf(0), signal: 'implicit_positive' }),
      ),
    );
    await sleep(10);
  }
  return { ...(await done), waitMs };
}
