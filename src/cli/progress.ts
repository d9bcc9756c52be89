import { SingleBar } from 'cli-progress';
import type { Progress } from '../index';

/** Runs a job with a bar on standard error. The bar draws only if that is a terminal. */
export async function withProgress<T>(
  job: (onProgress: (progress: Progress) => void) => Promise<T>,
): Promise<T> {
  const bar = new SingleBar({
    format: '{step} {bar} {amount}',
    clearOnComplete: true,
    barsize: 30,
    linewrap: true,
  });
  bar.start(1, 0, { step: 'starting', amount: '' });
  try {
    return await job(({ step, done, total }) => {
      const share = total ? done / total : 0;
      const amount =
        total === undefined
          ? `${done.toLocaleString('en-US')} rows`
          : `${Math.floor(100 * share)}%`;
      bar.update(share, { step, amount });
    });
  } finally {
    bar.stop();
  }
}
