import { isLosslessNumber } from 'lossless-json';

const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/;
/** More than any column holds. It keeps `1e999999999` from being written out. */
const MAX_DIGITS = 40;

/** The text of a number, quoted or not. Undefined for any other value. */
export function decimalText(value: unknown): string | undefined {
  if (typeof value !== 'number' && typeof value !== 'string' && !isLosslessNumber(value))
    return undefined;
  const text = String(value).trim();
  return DECIMAL.test(text) ? text : undefined;
}

export interface ScaledDecimal {
  /** The scaled value, rounded down. */
  readonly integer: bigint;
  readonly isExact: boolean;
}

/** Multiplies a `decimalText` by 10^`power`, without a double. Undefined if it is far too large. */
export function scaleDecimal(text: string, power: number): ScaledDecimal | undefined {
  const [, sign, whole = '', fraction = '', exponent = '0'] = DECIMAL.exec(text) ?? [];
  const digits = (whole + fraction).replace(/^0+/, '');
  if (digits === '') return { integer: 0n, isExact: true };
  const length = Math.max(0, digits.length - fraction.length + Number(exponent) + power);
  if (length > MAX_DIGITS) return undefined;
  const size = BigInt(digits.slice(0, length).padEnd(length, '0'));
  const isExact = !/[1-9]/.test(digits.slice(length));
  if (sign !== '-') return { integer: size, isExact };
  return { integer: isExact ? -size : -size - 1n, isExact };
}
