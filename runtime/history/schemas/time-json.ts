import { DAY_MS, isoDate } from '../../../model/time.ts';
import type { Integer } from './scalars.ts';

/** How many digits a unit has after a second's point. */
export type Digits = 0 | 3 | 6 | 9;

const PER_SECOND = { 0: 1, 3: 1e3, 6: 1e6, 9: 1e9 };
const DAY_SECONDS = DAY_MS / 1000;
/** The calendar repeats every 400 years, which lets `Date` name days far past its own range. */
const CYCLE = { years: 400, days: 146_097 };

const padded = (number: number, digits: number): string => String(number).padStart(digits, '0');
const TWO_DIGITS = Array.from({ length: 100 }, (_, number) => padded(number, 2));

/** Rounds down, so the rest is never negative. */
function divide(value: Integer, by: number): [whole: number, rest: number] {
  if (typeof value === 'number') {
    const rest = value % by;
    const whole = (value - rest) / by;
    return rest < 0 ? [whole - 1, rest + by] : [whole, rest];
  }
  const [whole, rest] = [Number(value / BigInt(by)), Number(value % BigInt(by))];
  return rest < 0 ? [whole - 1, rest + by] : [whole, rest];
}

/** ISO 8601 gives a year outside 0 to 9999 a sign. */
export function yearText(year: number): string {
  if (year >= 0 && year <= 9999) return padded(year, 4);
  return `${year < 0 ? '-' : '+'}${padded(Math.abs(year), 6)}`;
}

const MAX_KNOWN_DAYS = 10_000;
/** Events share few days, and printing one costs as much as ten other fields. */
const knownDays = new Map<number, string>();

function dayText(days: number): string {
  let text = knownDays.get(days);
  if (text === undefined) {
    const [cycles, rest] = divide(days, CYCLE.days);
    const date = isoDate(rest * DAY_MS);
    text = yearText(Number(date.slice(0, 4)) + cycles * CYCLE.years) + date.slice(4);
    if (knownDays.size >= MAX_KNOWN_DAYS) knownDays.clear();
    knownDays.set(days, text);
  }
  return text;
}

const fractionText = (fraction: number, digits: Digits): string =>
  digits === 0 ? '' : `.${padded(fraction, digits)}`;

function clockText(hours: number, sinceHour: number, digits: Digits): string {
  const fraction = sinceHour % PER_SECOND[digits];
  const seconds = (sinceHour - fraction) / PER_SECOND[digits];
  return `${TWO_DIGITS[hours] ?? hours}:${TWO_DIGITS[Math.floor(seconds / 60)]}:${TWO_DIGITS[seconds % 60]}${fractionText(fraction, digits)}`;
}

export const dateJson = (days: number): string => `"${dayText(days)}"`;

export function timestampJson(sinceEpoch: Integer, digits: Digits, zone: 'Z' | ''): string {
  const [days, sinceMidnight] = divide(sinceEpoch, DAY_SECONDS * PER_SECOND[digits]);
  const [hours, rest] = divide(sinceMidnight, 3600 * PER_SECOND[digits]);
  return `"${dayText(days)}T${clockText(hours, rest, digits)}${zone}"`;
}

/** MySQL's TIME may be negative or past 24 hours, so this may be too. */
export function timeJson(sinceMidnight: Integer, digits: Digits): string {
  const size = sinceMidnight < 0 ? -sinceMidnight : sinceMidnight;
  const [hours, rest] = divide(size, 3600 * PER_SECOND[digits]);
  return `"${sinceMidnight < 0 ? '-' : ''}${clockText(hours, rest, digits)}"`;
}

/** An ISO 8601 duration. `calendar` holds its months and days, which have no length in seconds. */
export function durationJson(length: Integer, digits: Digits, calendar = ''): string {
  const [size, unit] = [BigInt(length < 0 ? -length : length), BigInt(PER_SECOND[digits])];
  const seconds = `${size / unit}${fractionText(Number(size % unit), digits)}`;
  return `"P${calendar}T${length < 0 ? '-' : ''}${seconds}S"`;
}
