import { offsetInZone } from '../../../../model/time-zones.ts';

// The ways in which BigQuery lets JSON spell a value. Each function gives the one spelling that
// DuckDB reads exactly, or undefined if the text is no such value or would have to be rounded.

const DECIMAL = /^([-+]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([-+]?\d{1,3}))?$/i;
/** BIGNUMERIC has 77 digits; the rest is room for zeros. */
const MAX_DECIMAL_CHARACTERS = 200;

/** Writes a decimal without an exponent, if it fits `wholeDigits` and `scale`. */
export function decimalOf(text: string, wholeDigits: number, scale: number): string | undefined {
  const match = text.length <= MAX_DECIMAL_CHARACTERS && DECIMAL.exec(text.trim());
  if (!match) return undefined;
  const [, sign, before = '', after = '', exponent = '0'] = match;
  const point = before.length + Number(exponent);
  const digits = '0'.repeat(Math.max(-point, 0)) + (before + after).padEnd(point, '0');
  const whole = digits.slice(0, Math.max(point, 0)).replace(/^0+/, '');
  const fraction = digits.slice(Math.max(point, 0)).replace(/0+$/, '');
  if (whole.length > wholeDigits || fraction.length > scale) return undefined;
  const minus = sign === '-' && whole + fraction ? '-' : '';
  return `${minus}${whole || '0'}${fraction && `.${fraction}`}`;
}

export const fitsInt64 = (digits: string): boolean =>
  BigInt.asIntN(64, BigInt(digits)) === BigInt(digits);

export function integerOf(text: string): string | undefined {
  if (/^-?[1-9]\d{0,17}$/.test(text)) return text;
  const digits = decimalOf(text, 19, 0);
  return digits && fitsInt64(digits) ? digits : undefined;
}

export function floatOf(text: string): string | undefined {
  const trimmed = text.trim();
  if (/^[-+]?nan$/i.test(trimmed)) return 'NaN';
  if (/^[-+]?inf(inity)?$/i.test(trimmed)) return trimmed[0] === '-' ? '-Infinity' : 'Infinity';
  const number = Number(trimmed);
  if (!DECIMAL.test(trimmed) || !Number.isFinite(number)) return undefined;
  return Object.is(number, -0) ? '-0.0' : String(number).replace(/^-?\d+$/, '$&.0');
}

export function booleanOf(text: string): string | undefined {
  if (/^(true|t|yes|y|1)$/i.test(text.trim())) return 'true';
  return /^(false|f|no|n|0)$/i.test(text.trim()) ? 'false' : undefined;
}

/** Converts base64 to DuckDB's hex escapes. */
export function bytesOf(text: string): string | undefined {
  const body = text.replace(/={1,2}$/, '');
  if (/[^\w+/-]/.test(body) || body.length % 4 === 1) return undefined;
  return Buffer.from(body, 'base64').toString('hex').replace(/../g, '\\x$&');
}

const twoDigits = (text: string) => text.padStart(2, '0');

export function timeOf(text: string): string | undefined {
  const match = /^([01]?\d|2[0-3]):([0-5]?\d)(?::([0-5]?\d)(?:(\.\d{1,6})0*)?)?$/.exec(text.trim());
  if (!match) return undefined;
  const [, hour = '', minute = '', second = '0', fraction = ''] = match;
  return [hour, minute, second].map(twoDigits).join(':') + fraction;
}

const MOMENT = /^(\d{4})([-/.])(\d\d?)\2(\d\d?)(?:[T ](\d[\d:.]*))? ?([-+a-z].*)?$/i;
const UTC = /^(Z|UTC|GMT|[-+]00?(:?00)?)$/i;

function momentOf(text: string): { date: string; time: string; zone: string } | undefined {
  const match = MOMENT.exec(text.trim());
  if (!match) return undefined;
  const [, year, , month = '', day = '', clock = '0:0', zone = 'Z'] = match;
  const date = `${year}-${twoDigits(month)}-${twoDigits(day)}`;
  const time = timeOf(clock);
  // The day is compared because Date would roll 30 February over into March.
  return time && new Date(date).getUTCDate() === Number(day) ? { date, time, zone } : undefined;
}

export function dateOf(text: string): string | undefined {
  const moment = momentOf(text);
  return moment && UTC.test(moment.zone) && !/[1-9]/.test(moment.time) ? moment.date : undefined;
}

export function dateTimeOf(text: string): string | undefined {
  const moment = momentOf(text);
  return moment && UTC.test(moment.zone) ? `${moment.date} ${moment.time}` : undefined;
}

/** Converts a zone to an offset, since DuckDB's reader accepts no zone names. */
function offsetOf(zone: string, localTime: string): string | undefined {
  if (UTC.test(zone)) return '+00';
  const [, sign, hours, minutes = '00'] = /^([-+])(1[0-4]|0?\d)(?::?([0-5]\d))?$/.exec(zone) ?? [];
  return hours ? `${sign}${twoDigits(hours)}:${minutes}` : offsetInZone(zone, localTime);
}

/** From 1980 to 2099. In that range, a date such as 202603011200 cannot pass for milliseconds. */
const isPresentDay = (seconds: number): boolean =>
  seconds * 1000 >= Date.UTC(1980, 0) && seconds * 1000 < Date.UTC(2100, 0);

export function timestampOf(text: string): string | undefined {
  // Seconds from 1973 to 2286, which BigQuery reads, or present-day milliseconds or microseconds.
  for (const exponent of [0, 3, 6]) {
    const number = decimalOf(text, 10 + exponent, 6 - exponent);
    if (!number) continue;
    const [seconds = '', fraction = '0'] =
      decimalOf(`${number}e-${exponent}`, 10, 6)?.split('.') ?? [];
    const isPlausible = exponent === 0 ? /^\d{9,}$/.test(seconds) : isPresentDay(Number(seconds));
    if (isPlausible)
      return `${new Date(Number(seconds) * 1000).toISOString().slice(0, 19)}.${fraction}+00`;
  }
  const moment = momentOf(text);
  const offset = moment && offsetOf(moment.zone, `${moment.date}T${moment.time}`);
  return offset && `${moment.date} ${moment.time}${offset}`;
}
