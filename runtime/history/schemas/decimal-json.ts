import { Mismatch } from './mismatch.ts';

/** Twice what PostgreSQL lets a column declare. Printing a longer number takes too much time. */
const MAX_DIGITS = 2000;
const MAX_BYTES = Math.ceil(MAX_DIGITS / Math.log10(256)) + 1;
/** What BigQuery's NUMERIC holds on each side of the point. */
const NUMERIC = { whole: 29, scale: 9 };
/** The most that `readIntBE` takes. */
const NUMBER_BYTES = 6;

const tooLong = () => new Mismatch(`a decimal has over ${MAX_DIGITS} digits`);

/** Reads big-endian two's complement. No bytes are zero, which is how Protobuf leaves it out. */
export function unscaledText(bytes: Buffer): string {
  if (bytes.length === 0) return '0';
  if (bytes.length <= NUMBER_BYTES) return String(bytes.readIntBE(0, bytes.length));
  if (bytes.length > MAX_BYTES) throw tooLong();
  return String(BigInt.asIntN(bytes.length * 8, BigInt(`0x${bytes.toString('hex')}`)));
}

export function decimalJson(unscaled: string, scale: number): string {
  const sign = unscaled.startsWith('-') ? '-' : '';
  const digits = unscaled.slice(sign.length);
  if (digits.length > MAX_DIGITS || Math.abs(scale) > MAX_DIGITS) throw tooLong();
  if (scale <= 0) return digits === '0' ? '"0"' : `"${unscaled}${'0'.repeat(-scale)}"`;
  const all = digits.padStart(scale + 1, '0');
  return `"${sign}${all.slice(0, -scale)}.${all.slice(-scale)}"`;
}

export interface DecimalType {
  readonly type: 'NUMERIC' | 'STRING';
  readonly scale: number;
  /** Prints with the type's scale, unless the value brings its own. */
  print(unscaled: string, scale?: number): string;
}

export function decimalType(precision: number | undefined, declaredScale: number): DecimalType {
  const fits =
    precision !== undefined &&
    precision - declaredScale <= NUMERIC.whole &&
    declaredScale <= NUMERIC.scale;
  return {
    type: fits ? 'NUMERIC' : 'STRING',
    scale: declaredScale,
    print(unscaled, scale = declaredScale) {
      // Few writers check the precision, so a value past it is kept while its column holds it.
      const whole = unscaled.length - (unscaled.startsWith('-') ? 1 : 0) - scale;
      if (fits && (whole > NUMERIC.whole || scale > NUMERIC.scale))
        throw new Mismatch('a decimal has more digits than its schema allows');
      return decimalJson(unscaled, scale);
    },
  };
}

/** A written number's unscaled value and scale, which is the one wanted unless digits would be lost. */
export function unscaledAt(text: string, wanted: number): [unscaled: string, scale: number] {
  if (text.length > MAX_DIGITS) throw tooLong();
  const [mantissa = '', exponent = '0'] = text.split(/e/i);
  const [whole = '', fraction = ''] = mantissa.split('.');
  const scale = fraction.length - Number(exponent);
  if (Math.abs(wanted - scale) > MAX_DIGITS) throw tooLong();
  const [unscaled, factor] = [BigInt(whole + fraction), 10n ** BigInt(Math.abs(wanted - scale))];
  if (scale <= wanted) return [String(unscaled * factor), wanted];
  return unscaled % factor === 0n ? [String(unscaled / factor), wanted] : [String(unscaled), scale];
}
