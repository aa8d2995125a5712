/** A 64-bit integer is a number while that is exact, because a bigint is much slower. */
export type Integer = number | bigint;

const SMALLEST_NORMAL_FLOAT = 2 ** -126;

export function doubleJson(value: number): string {
  if (!Number.isFinite(value)) return `"${value}"`;
  if (Object.is(value, -0)) return '-0.0';
  // Written out, it would pass for an exact integer, with zeros for its last digits.
  return Math.abs(value) > Number.MAX_SAFE_INTEGER ? value.toExponential() : String(value);
}

/** The fewest digits that give the same 32-bit float: 0.1, not 0.10000000149011612. */
export function floatJson(value: number): string {
  if (value === 0 || !Number.isFinite(value)) return doubleJson(value);
  // A normal float keeps six digits, so a shorter spelling shows as zeros at their end.
  for (let digits = Math.abs(value) < SMALLEST_NORMAL_FLOAT ? 1 : 6; digits <= 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return doubleJson(short);
  }
  return doubleJson(value);
}

export const base64Json = (bytes: Buffer): string => `"${bytes.toString('base64')}"`;

export function uuidText(bytes: Buffer): string {
  const hex = bytes.toString('hex');
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
}

/** Takes keys and values that are JSON already. */
export function objectJson(members: ReadonlyMap<string, string>): string {
  let json = '';
  for (const [key, value] of members) json += `${json && ','}${key}:${value}`;
  return `{${json}}`;
}
