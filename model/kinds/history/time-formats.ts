/** Microseconds in each unit of time since 1970, as a power of ten. Days are no such power. */
export const EPOCH_UNITS = {
  seconds: 6,
  milliseconds: 3,
  microseconds: 0,
  nanoseconds: -3,
} as const;
export type EpochUnit = keyof typeof EPOCH_UNITS;

export const NAMED_FORMATS = [...Object.keys(EPOCH_UNITS), 'days', 'iso'];

export const isEpochUnit = (format: string): format is EpochUnit =>
  Object.hasOwn(EPOCH_UNITS, format);

const TOKEN = /YYYY|MM|DD|HH|mm|ss|S+|Z|./gs;
const FIELDS: Readonly<Record<string, string>> = {
  Y: '(?<year>\\d{4})',
  M: '(?<month>\\d\\d)',
  D: '(?<day>\\d\\d)',
  H: '(?<hour>\\d\\d)',
  m: '(?<minute>\\d\\d)',
  s: '(?<second>\\d\\d)',
  S: '(?<fraction>\\d{1,9})',
  Z: '(?<zone>Z|UTC|[+-]\\d\\d(?::?\\d\\d)?)',
};
const SEPARATOR = /^[-/.,:_ T]$/;
const FIELD = /^(?:YYYY|MM|DD|HH|mm|ss|S+|Z)$/;
/** The sorted initials that a pattern may have: a whole date, and a time with no part left out. */
const COMPLETE = /^D(?:MYZ?|HMYZ?(?:ms?)?|HMSYZ?ms)$/;

/** What matches the times of a pattern such as `DD/MM/YYYY HH:mm`. Undefined if it is none. */
export function compilePattern(pattern: string): RegExp | undefined {
  const tokens = pattern.match(TOKEN) ?? [];
  const fields = tokens.filter((token) => !SEPARATOR.test(token));
  const initials = fields.map((field) => field.charAt(0)).sort();
  if (!fields.every((field) => FIELD.test(field)) || !COMPLETE.test(initials.join('')))
    return undefined;
  const parts = tokens.map((token) => FIELDS[token.charAt(0)] ?? `[${token}]`);
  return new RegExp(`^${parts.join('')}$`);
}
