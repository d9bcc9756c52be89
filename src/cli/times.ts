import { DateTime, FixedOffsetZone, Info } from 'luxon';
import { badData, badUsage } from './cli-error';
import { quoted } from './terminal';

export interface TimeOptions {
  zone?: string;
  timeFormat?: string;
  timeUnit?: keyof typeof MICROSECONDS_IN;
}

const MICROSECONDS_IN = { s: 1e6, ms: 1e3, us: 1, ns: 1e-3 };

/** Used where no zone was given, so that a time which needed one can be recognised and refused. */
const NO_ZONE = FixedOffsetZone.instance(1);

/** Three letters can mean several zones, and would be read as one: BST as Dhaka's. */
const AMBIGUOUS_ZONE = /^(?!UTC|GMT)[a-z]{3}$/i;
const CLEAR_ZONES =
  'UTC, or the name of a place, such as Europe/London for BST, Europe/Paris for CET, Asia/Kolkata for IST or America/New_York for EST';

const EPOCH = /^\d+([.,]\d+)?$/;
/** `Date` reads these twenty times faster than Luxon. Days from the 29th on are left out, because it accepts 30 February. */
const PLAIN_ISO =
  /^2\d{3}-(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])[T ]([01]\d|2[0-3])(:[0-5]\d){2}(\.\d{1,9})?(Z|[+-][01]\d:[0-5]\d)$/;
/** No epoch time since 1973 has 8, 14 or 17 digits, and those with 12 that begin so are from 1976. */
const COMPACT_FORMATS: Record<number, string> = {
  8: 'yyyyMMdd',
  12: 'yyyyMMddHHmm',
  14: 'yyyyMMddHHmmss',
  17: 'yyyyMMddHHmmssSSS',
};
const COMPACT = /^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d+$/;
const DAY_AND_MONTH = /^\d\d?([/.-])\d\d?\1(\d{4}|\d\d)\b/;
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
  'EEE MMM d yyyy',
];

/** Reads times as logs write them. It never guesses a zone, or the order of day and month. */
export function timeReader({ zone, timeFormat, timeUnit }: TimeOptions): (text: string) => Date {
  const options = {
    zone: zone === undefined ? NO_ZONE : Info.normalizeZone(zone),
    setZone: true,
    locale: 'en-US',
  };
  if (!options.zone.isValid || AMBIGUOUS_ZONE.test(zone ?? ''))
    throw badUsage(`--zone ${quoted(zone!)} is unknown or ambiguous. Give ${CLEAR_ZONES}.`);
  const tokens = timeFormat?.replace(/'.*?'/g, '') ?? '';
  const problem = timeFormat === undefined ? undefined : formatProblem(tokens);
  if (problem) throw badUsage(`--time-format ${quoted(timeFormat!)} ${problem}`);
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
      // After the offset, Go prints the zone's name and its own clock, and JavaScript the name.
      .replace(/(?<=[+-]\d{4}) (\(.*\)|\S+( m=\S+)?)$/, '')
      // So does Java, and the offset says which of a repeated hour is meant.
      .replace(/(?<=[+-]\d\d:\d\d|Z)\[.*\]$/, '')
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
          ? `the time ${quoted(text)} is not a valid ISO 8601 or epoch time. Describe it with ${formatsFor(text)}.`
          : `the time ${quoted(text)} is not valid in --time-format ${quoted(timeFormat)}.`,
      );
    }
    if (time.zone === NO_ZONE) {
      throw badData(
        `the time ${quoted(text)} has no zone. Say which with --zone, such as --zone UTC.`,
      );
    }
    if (AMBIGUOUS_ZONE.test(time.zone.name)) {
      throw badData(
        `the zone in ${quoted(text)} is ambiguous. Put its letters in single quotes in --time-format, and give --zone ${CLEAR_ZONES}.`,
      );
    }
    if (tokens.includes('Z')) return time.toJSDate();
    // An hour that occurs twice is the earlier one. Luxon would go by today's offset.
    return new Date(Math.min(...time.getPossibleOffsets().map((each) => each.toMillis())));
  };
}

/** Luxon would fill in what is missing, and let the last of two equal tokens win. */
function formatProblem(tokens: string): string | undefined {
  if (/[DfF]/.test(tokens)) return undefined;
  if (!/[yk]/.test(tokens)) return 'has no year. Write that as yyyy.';
  const months = tokens.match(/M+|L+|o+|W+/g)?.length ?? 0;
  const hasBareMinutes = tokens.includes('m') && !/[HhTt]/.test(tokens);
  if (months === 0) return 'has no month. That is MM, and minutes are mm.';
  if (months > 1) return 'has the month twice. That is MM, and minutes are mm.';
  return hasBareMinutes ? 'has minutes, but no hour. That is HH, and the month is MM.' : undefined;
}

/** The options that may read a time. Only the user knows whether its day or its month comes first. */
function formatsFor(text: string): string {
  const [date = '', separator, year = ''] = DAY_AND_MONTH.exec(text) ?? [];
  if (date === '') return '--time-format, such as "dd/MM/yyyy HH:mm"';
  const hour = /[AP]M/i.test(text) ? 'h' : 'H';
  const time = text
    .slice(date.length)
    .replace(/[+-]\d\d(:?)\d\d$/, (_, colon: string) => (colon ? 'ZZ' : 'ZZZ'))
    .replace(/[AP]M/i, 'a')
    .replace(
      /\d\d?:\d\d(:\d\d)?(\.\d+)?/,
      (_, seconds?: string, part?: string) =>
        `${hour}:mm${seconds ? ':ss' : ''}${part ? '.u' : ''}`,
    );
  const option = (...parts: string[]) =>
    `--time-format ${quoted([...parts, 'y'.repeat(year.length)].join(separator) + time)}`;
  return `${option('d', 'M')} if the day comes first, or ${option('M', 'd')} if the month does`;
}

/** Since 1973, each unit has had its own range of sizes. */
function fromEpoch(text: string, statedUnit: TimeOptions['timeUnit']): Date {
  const value = Number(text.replace(',', '.'));
  const compact = COMPACT.test(text) && COMPACT_FORMATS[text.length];
  if (statedUnit === undefined && compact) {
    throw badData(
      `the time ${text} looks like a date without separators. Give --time-format ${compact} and --zone, or --time-unit if it is an epoch time.`,
    );
  }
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
