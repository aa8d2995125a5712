import {
  compilePattern,
  EPOCH_UNITS,
  isEpochUnit,
} from '../../model/kinds/history/time-formats.ts';
import { calendarDate, DAY_MS, isoTime } from '../../model/time.ts';
import { offsetInZone } from '../../model/time-zones.ts';
import { decimalText, scaleDecimal } from './decimals.ts';
import { InvalidEvent } from './invalid-event.ts';

/** Gives a value as BigQuery loads it, or throws `InvalidEvent`. */
export type TimeReader = (value: unknown) => string;

/** A field's time format, if the config sets one, and the config key to name in messages. */
export interface TimeFormat {
  readonly format: string | undefined;
  readonly key: string;
}

/** ISO 8601, and BigQuery's own spellings: slashes, single digits, and a zone by name or after a space. */
const YEAR_FIRST =
  /^(\d{4})([-/])(\d\d?)\2(\d\d?)(?:[Tt ](\d\d?):(\d\d?)(?::(\d\d?)(?:[.,](\d+))?)? ?([Zz]|UTC|[+-]\d\d?(?::\d\d)?|[+-]\d{4}|[A-Z][A-Za-z]+\/[\w/+-]+)?)?$/;
/** How most times are written, which is also how the archive has them. */
const CANONICAL = /^[1-9]\d{3}-\d\d-\d\dT(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,6})?Z$/;
const MIDNIGHT = /T00:00:00(?:\.0+)?Z$/;

/** BigQuery has the years 1 to 9999. */
const FIRST_MS = Date.parse('0001-01-01');
const END_MS = Date.UTC(10_000, 0);

/** In these years, a number in any other unit is within weeks of 1970 or past the year 9999. */
const PRESENT = { fromMs: Date.UTC(1980, 0), untilMs: Date.UTC(2100, 0) };
/** As seconds these are before the year 1, and as microseconds within weeks of 1970. */
const PAST = { fromMs: Date.UTC(1800, 0), untilMs: Date.UTC(1968, 0) };
const PLAUSIBLE_UNITS = [
  { unit: 'seconds', from: PRESENT.fromMs / 1000, until: PRESENT.untilMs / 1000 },
  { unit: 'milliseconds', from: PRESENT.fromMs, until: PRESENT.untilMs },
  { unit: 'microseconds', from: PRESENT.fromMs * 1000, until: PRESENT.untilMs * 1000 },
  { unit: 'milliseconds', from: PAST.fromMs, until: PAST.untilMs },
];
/** Six digits may be `260301` or `202603`. */
const MAX_PLAUSIBLE_DAYS = 99_999;
/** `2026030112` may be a date and an hour, or seconds in 2034. */
const DATE_AND_HOUR = /^20[0-3]\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:[01]\d|2[0-3])$/;
/** 9999-12-31, which databases use for "no end". */
const LAST_DAY = END_MS / DAY_MS - 1;

let lastDate = '';

/** Most events of a batch share a date, and checking one costs more than parsing the event. */
function isDate(date: string): boolean {
  if (date !== lastDate && calendarDate(date)) lastDate = date;
  return date === lastDate;
}

export function fromEpochMs(epochMs: number): string {
  if (epochMs >= FIRST_MS && epochMs < END_MS) return isoTime(epochMs);
  throw new InvalidEvent('it is outside the years 1 to 9999');
}

const twoDigits = (digits = '00'): string => digits.padStart(2, '0');

function offsetOf(zone: string, localTime: string): string {
  if (zone.includes('/')) {
    const offset = offsetInZone(zone, localTime);
    if (offset) return offset;
    throw new InvalidEvent('its zone is unknown, or its clocks skip or repeat that time');
  }
  const [, sign, hours, minutes] = /^([+-])(\d\d?):?(\d\d)?$/.exec(zone) ?? [];
  return sign ? `${sign}${twoDigits(hours)}:${twoDigits(minutes)}` : 'Z';
}

function fromFields(fields: Readonly<Record<string, string | undefined>>): string {
  const { year, month, day, hour, minute, second, fraction, zone = 'Z' } = fields;
  const date = `${year}-${twoDigits(month)}-${twoDigits(day)}`;
  const time = `${twoDigits(hour)}:${twoDigits(minute)}:${twoDigits(second)}`;
  const epochMs = Date.parse(
    `${date}T${time}${zone === 'Z' ? zone : offsetOf(zone, `${date}T${time}`)}`,
  );
  if (Number.isNaN(epochMs) || !isDate(date))
    throw new InvalidEvent('the calendar has no such time');
  const seconds = fromEpochMs(epochMs).slice(0, -'.000Z'.length);
  // BigQuery has microseconds.
  return `${seconds}${fraction ? `.${fraction.slice(0, 6)}` : ''}Z`;
}

function fromYearFirst(value: unknown): string | undefined {
  if (typeof value !== 'string') return undefined;
  if (CANONICAL.test(value) && isDate(value.slice(0, 10))) return value;
  const parts = YEAR_FIRST.exec(value);
  if (!parts) return undefined;
  const [, year, , month, day, hour, minute, second, fraction, zone] = parts;
  return fromFields({ year, month, day, hour, minute, second, fraction, zone });
}

function fromEpoch(text: string, unit: string): string | undefined {
  if (unit === 'days') {
    const days = scaleDecimal(text, 0);
    return days?.isExact ? fromEpochMs(Number(days.integer) * DAY_MS) : undefined;
  }
  const micros = isEpochUnit(unit) ? scaleDecimal(text, EPOCH_UNITS[unit])?.integer : undefined;
  if (micros === undefined) return undefined;
  const rest = ((micros % 1000n) + 1000n) % 1000n;
  const time = fromEpochMs(Number((micros - rest) / 1000n));
  return rest === 0n ? time : `${time.slice(0, -1)}${String(rest).padStart(3, '0')}Z`;
}

function plausibleUnit(number: number, isDateColumn: boolean): string | undefined {
  // Zero is the same time in every unit.
  if (number === 0) return 'seconds';
  if (DATE_AND_HOUR.test(String(number))) return undefined;
  // A multiple of 86,400 is ambiguous: it is a date both as days and as seconds.
  if (isDateColumn && Math.abs(number) < -FIRST_MS / DAY_MS && number % (DAY_MS / 1000) === 0)
    return undefined;
  const isDays =
    (number >= FIRST_MS / DAY_MS && number <= MAX_PLAUSIBLE_DAYS) || number === LAST_DAY;
  if (isDateColumn && isDays) return 'days';
  return PLAUSIBLE_UNITS.find(({ from, until }) => number >= from && number < until)?.unit;
}

function plausibleReader(key: string, isDateColumn: boolean): TimeReader {
  return (value) => {
    const written = fromYearFirst(value);
    if (written) return written;
    const text = decimalText(value);
    if (!text)
      throw new InvalidEvent(`it is not ISO 8601; set ${key} to a pattern such as DD/MM/YYYY`);
    const unit = plausibleUnit(Number(text), isDateColumn);
    const time = unit && fromEpoch(text, unit);
    if (time) return time;
    throw new InvalidEvent(
      `its unit is not clear; set ${key} to seconds, milliseconds, microseconds, nanoseconds, days or a pattern such as YYYYMMDD`,
    );
  };
}

function formatReader(format: string, key: string): TimeReader {
  const pattern = compilePattern(format);
  return (value) => {
    const number = decimalText(value);
    const fields = pattern?.exec(typeof value === 'string' ? value : (number ?? ''))?.groups;
    if (fields) return fromFields(fields);
    // A year-first time has one meaning, whatever else the field holds.
    const time = (number && fromEpoch(number, format)) ?? fromYearFirst(value);
    if (time) return time;
    throw new InvalidEvent(`${key} is ${format}, and it is not written so`);
  };
}

export const timestampReader = ({ format, key }: TimeFormat): TimeReader =>
  format === undefined ? plausibleReader(key, false) : formatReader(format, key);

/** With a format, a time gives its day in UTC. Without one, no time of day is dropped. */
export function dateReader({ format, key }: TimeFormat): TimeReader {
  if (format !== undefined) {
    const read = formatReader(format, key);
    return (value) => read(value).slice(0, 10);
  }
  const read = plausibleReader(key, true);
  return (value) => {
    const date = typeof value === 'string' && /^\d{8}$/.test(value) && calendarDate(value);
    const time = read(date || value);
    if (MIDNIGHT.test(time)) return time.slice(0, 10);
    throw new InvalidEvent(
      `it has a time of day; set ${key} to iso or its unit to keep the day in UTC`,
    );
  };
}
