import type { ByteReader } from '../byte-reader.ts';
import { type DecimalType, decimalJson, unscaledText } from '../decimal-json.ts';
import type { Integer } from '../scalars.ts';
import { type Digits, durationJson, timestampJson, yearText } from '../time-json.ts';
import { type Layout, memberJson, type Printer } from './members.ts';
import { readInt32, readInt64 } from './scalars.ts';
import { type Found, lastBytes, type Spans, scan, seek } from './wire.ts';

export interface Context {
  /** What the field's options say of a Confluent decimal. */
  readonly decimal: DecimalType | undefined;
  printerByName(fullName: string): Printer | undefined;
}

type WellKnown = (layout: Layout, context: Context) => Printer;

const MAX_NANOS = 999_999_999;

const int64 = (reader: ByteReader, spans?: Spans): Integer =>
  spans ? readInt64(seek(reader, spans)) : 0;
const int32 = (reader: ByteReader, spans?: Spans): number =>
  spans ? readInt32(seek(reader, spans)) : 0;

function inRange(reader: ByteReader, spans: Spans | undefined, min: number, max: number): number {
  const value = int32(reader, spans);
  if (value >= min && value <= max) return value;
  throw reader.fault('a part of a date or time is out of range');
}

const digitsOf = (nanos: number): Digits =>
  ([0, 3, 6] as const).find((digits) => nanos % 10 ** (9 - digits) === 0) ?? 9;

/** Seconds and nanoseconds as one number, in the largest unit that loses nothing. */
function inOneUnit(seconds: Integer, nanos: number): [Integer, Digits] {
  const digits = digitsOf(nanos);
  const [unit, fraction] = [10 ** digits, nanos / 10 ** (9 - digits)];
  const whole = Number(seconds) * unit;
  if (Math.abs(whole) < 2 ** 52) return [whole + fraction, digits];
  return [BigInt(seconds) * BigInt(unit) + BigInt(fraction), digits];
}

const twoDigits = (number: number): string => String(number).padStart(2, '0');

const printing =
  (type: Printer['type'], print: (reader: ByteReader, found: Found) => string): WellKnown =>
  ({ byNumber }) => ({
    type,
    print: (reader, spans) => print(reader, scan(reader, spans, byNumber)),
  });

const timestamp = printing('TIMESTAMP', (reader, [seconds, nanos]) =>
  timestampJson(...inOneUnit(int64(reader, seconds), inRange(reader, nanos, 0, MAX_NANOS)), 'Z'),
);

const duration = printing('STRING', (reader, [seconds, nanos]) =>
  durationJson(...inOneUnit(int64(reader, seconds), inRange(reader, nanos, -MAX_NANOS, MAX_NANOS))),
);

/** A part that is zero is unknown, as the year of a birthday may be, and stays zero. */
const date = printing('DATE', (reader, [year, month, day]) => {
  const rest = [inRange(reader, month, 0, 12), inRange(reader, day, 0, 31)].map(twoDigits);
  return `"${yearText(int32(reader, year))}-${rest.join('-')}"`;
});

/** It may be 24:00:00, or a leap second. */
const timeOfDay = printing('STRING', (reader, found) => {
  const clock = [24, 59, 60].map((max, at) => twoDigits(inRange(reader, found[at], 0, max)));
  const nanos = inRange(reader, found[3], 0, MAX_NANOS);
  const fraction = String(nanos).padStart(9, '0').slice(0, digitsOf(nanos));
  return `"${clock.join(':')}${fraction && `.${fraction}`}"`;
});

const confluentDecimal: WellKnown = (layout, context) =>
  printing(context.decimal?.type ?? 'STRING', (reader, [value, , scale]) =>
    (context.decimal?.print ?? decimalJson)(
      unscaledText(lastBytes(reader, value)),
      int32(reader, scale),
    ),
  )(layout, context);

const variableDecimal = printing('STRING', (reader, [scale, value]) =>
  decimalJson(unscaledText(lastBytes(reader, value)), int32(reader, scale)),
);

/** The one field of a wrapper, or the one of a `Value` that is set. */
const bare: WellKnown = ({ members, byNumber }) => ({
  type: (members.length === 1 && members[0]?.type) || 'JSON',
  print(reader, spans) {
    const found = scan(reader, spans, byNumber);
    return memberJson(reader, members.find(({ place }) => found[place]) ?? members[0], found);
  },
});

const fieldMask: WellKnown = (layout, context) => {
  const { print } = bare(layout, context);
  return {
    type: 'STRING',
    print: (reader, spans) => JSON.stringify([JSON.parse(print(reader, spans))].flat().join()),
  };
};

/** What it holds is read if the schema or its imports define it, and otherwise kept as bytes. */
const any: WellKnown = ({ members: [typeUrl, value], byNumber }, { printerByName }) => ({
  type: 'JSON',
  print(reader, spans) {
    const found = scan(reader, spans, byNumber);
    const url = memberJson(reader, typeUrl, found);
    const printer = printerByName(url.slice(url.lastIndexOf('/') + 1, -1));
    const inner = found[1]?.slice(-2) ?? [];
    if (printer?.fields) {
      const json = printer.print(reader, inner);
      return `{"@type":${url}${json === '{}' ? '}' : `,${json.slice(1)}`}`;
    }
    reader.enter();
    const json = printer
      ? `"value":${printer.print(reader, inner)}`
      : `"@bytes":${memberJson(reader, value, found)}`;
    reader.leave();
    return `{"@type":${url},${json}}`;
  },
});

const BARE =
  /^\.google\.protobuf\.(Struct|(Double|Float|U?Int(32|64)|Bool|String|Bytes|List)?Value)$/;

const BY_NAME: ReadonlyMap<string, WellKnown> = new Map([
  ['.google.protobuf.Timestamp', timestamp],
  ['.google.protobuf.Duration', duration],
  ['.google.protobuf.FieldMask', fieldMask],
  ['.google.protobuf.Any', any],
  ['.google.type.Date', date],
  ['.google.type.TimeOfDay', timeOfDay],
  ['.google.type.Decimal', bare],
  ['.confluent.type.Decimal', confluentDecimal],
]);

/** `fields` is a message's types and names. Undefined for a message that is printed field by field. */
export function wellKnown(fullName: string, fields: string): WellKnown | undefined {
  // Confluent's converter drops Debezium's package from the name.
  if (fullName.endsWith('.VariableScaleDecimal') && fields === 'int32 scale,bytes value')
    return variableDecimal;
  return BARE.test(fullName) ? bare : BY_NAME.get(fullName);
}
