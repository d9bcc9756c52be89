import { DateTime, FixedOffsetZone, Info } from 'luxon';
import { badData, badUsage, CliError } from './cli-error';
import { quoted } from './terminal';

export interface TimeOptions {
  zone?: string;
  timeFormat?: string;
  timeUnit?: keyof typeof MICROSECONDS_IN;
}

const MICROSECONDS_IN = { s: 1e6, ms: 1e3, us: 1, ns: 1e-3 };

/** Stands in for a zone that nobody gave, so that a time which relied on it can be told apart. */
const NO_ZONE = FixedOffsetZone.instance(1);

const EPOCH = /^\d+([.,]\d+)?$/;
/** `Date` reads these twenty times faster. It would let 30 February pass, hence the days. */
const PLAIN_ISO =
  /^2\d{3}-(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])[T ]([01]\d|2[0-3])(:[0-5]\d){2}(\.\d{1,9})?(Z|[+-][01]\d:[0-5]\d)$/;
const ISO_DATE = /^\d{4}-?\d\d-?\d\d$/;
const DATE_AND_TIME = /^(.{6,40}?)(?:(?:T|,? +)(\d\d?:\d\d.*|(?<=T)\d{4}.*))?$/i;
/** Spellings in which day and month cannot be taken for each other. */
const DATE_FORMATS = [
  'yyyy/M/d',
  'yyyy.M.d',
  'yyyy-M-d',
  'd MMM yyyy',
  'd MMMM yyyy',
  'd-MMM-yyyy',
  'MMM d, yyyy',
  'MMMM d, yyyy',
  'EEE, d MMM yyyy',
];

/** Reads times as logs write them. It never guesses a zone, or the order of day and month. */
export function timeReader({ zone, timeFormat, timeUnit }: TimeOptions): (text: string) => Date {
  const options = {
    zone: zone === undefined ? NO_ZONE : Info.normalizeZone(zone),
    setZone: true,
    locale: 'en-US',
  };
  if (!options.zone.isValid) {
    throw badUsage(`--zone ${quoted(zone!)} is unknown. Give a name such as Europe/Paris or UTC.`);
  }
  const isoDateOf = cachedForLast(
    (date) =>
      DATE_FORMATS.map((format) => DateTime.fromFormat(date, format, options))
        .find(({ isValid }) => isValid)
        ?.toISODate() ?? '',
  );

  function asIso(text: string): string {
    const [, date = '', time = '00:00'] = DATE_AND_TIME.exec(text) ?? [];
    const isoTime = time
      .replace(/^\d:/, '0$&')
      .replace(/ ?(UTC|GMT|Z)$/i, 'Z')
      .replace(/ (UTC|GMT)?(?=[+-])/, '');
    return `${ISO_DATE.test(date) ? date : isoDateOf(date)}T${isoTime}`;
  }

  return (text) => {
    if (timeFormat === undefined && EPOCH.test(text)) return fromEpoch(text, timeUnit);
    if (timeFormat === undefined && PLAIN_ISO.test(text)) return new Date(text);
    const time =
      timeFormat === undefined
        ? DateTime.fromISO(asIso(text), options)
        : DateTime.fromFormat(text, timeFormat, options);
    if (!time.isValid) {
      throw badData(
        timeFormat === undefined
          ? `the time ${quoted(text)} is not a valid ISO 8601 or epoch time. Describe it with --time-format, such as "dd/MM/yyyy HH:mm".`
          : `the time ${quoted(text)} is not valid in --time-format ${quoted(timeFormat)}.`,
      );
    }
    if (time.zone === NO_ZONE) {
      throw badData(
        `the time ${quoted(text)} has no zone. Say which with --zone, such as --zone UTC.`,
      );
    }
    return time.toJSDate();
  };
}

/** Since 1973, each unit has had its own range of sizes. */
function fromEpoch(text: string, statedUnit: TimeOptions['timeUnit']): Date {
  const value = Number(text.replace(',', '.'));
  if (statedUnit === undefined && value < 1e8) {
    throw badData(
      `the time ${text} is too small to be an epoch time. Say what it is with --time-unit or --time-format.`,
    );
  }
  const unit =
    statedUnit ?? (value < 1e11 ? 's' : value < 1e14 ? 'ms' : value < 1e17 ? 'us' : 'ns');
  return new Date(Math.round(value * MICROSECONDS_IN[unit]) / 1000);
}

/** Neighbouring rows mostly share their date. */
function cachedForLast(compute: (key: string) => string): (key: string) => string {
  let last: { key: string; value: string } | undefined;
  return (key) => (last?.key === key ? last : (last = { key, value: compute(key) })).value;
}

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
