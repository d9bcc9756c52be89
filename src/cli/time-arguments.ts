import { badUsage, CliError } from './cli-error';
import { quoted } from './terminal';
import { timeReader } from './times';

export interface PeriodOptions {
  since?: string;
  until?: string;
  zone?: string;
}

export function periodOf({ since, until, zone }: PeriodOptions): { since?: Date; until?: Date } {
  return {
    since: since === undefined ? undefined : timeArgument('--since', since, zone),
    until: until === undefined ? undefined : timeArgument('--until', until, zone),
  };
}

/** A time given on the command line. */
export function timeArgument(flag: string, text: string, zone: string | undefined): Date {
  const read = timeReader({ zone });
  try {
    return read(text.trim());
  } catch (error) {
    if (!(error instanceof CliError)) throw error;
    throw badUsage(
      `${flag} ${quoted(text)} must be an epoch time, or ISO 8601 with an offset or --zone, such as 2026-03-01T09:00Z.`,
    );
  }
}
