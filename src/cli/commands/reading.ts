import type { Clock } from '../../index';
import type { CommonOptions } from '../open-gate';
import { timeArgument } from '../time-arguments';

export interface ReadingOptions extends CommonOptions {
  profile: string;
  namespace?: string;
  limit?: number;
  now?: string;
  zone?: string;
}

/** A clock stopped at `--now`. */
export function stoppedClock({ now, zone }: Pick<ReadingOptions, 'now' | 'zone'>): Clock {
  const nowMs = now === undefined ? Date.now() : timeArgument('--now', now, zone).getTime();
  return { now: () => nowMs };
}
