import type { Enum } from 'protobufjs';
import type { ByteReader } from '../byte-reader.ts';
import type { Column } from '../fields.ts';
import { base64Json, doubleJson, floatJson, type Integer } from '../scalars.ts';
import { WIRE } from './wire.ts';

export interface Scalar extends Column {
  readonly wire: number;
  /** The value that proto3 leaves out. */
  readonly zero: string;
  /** A string or bytes takes all that is left of the reader's span. */
  read(reader: ByteReader): string;
}

function in32Bits(reader: ByteReader, value: Integer): number {
  if (value >= -(2 ** 31) && value < 2 ** 32) return Number(value);
  throw reader.fault('an integer has over 32 bits');
}

export function readInt64(reader: ByteReader): Integer {
  const value = reader.varint();
  return typeof value === 'number' ? value : BigInt.asIntN(64, value);
}

/** A negative one should have ten bytes, and some writers give it five. */
export const readInt32 = (reader: ByteReader): number => in32Bits(reader, readInt64(reader)) | 0;

function readSint32(reader: ByteReader): number {
  const value = in32Bits(reader, reader.varint());
  return (value >>> 1) ^ -(value & 1);
}

const integer = (wire: number, read: (reader: ByteReader) => Integer): Scalar => ({
  type: 'INTEGER',
  wire,
  zero: '0',
  read: (reader) => `${read(reader)}`,
});

const unsigned64 = (...how: Parameters<typeof integer>): Scalar => ({
  ...integer(...how),
  type: 'NUMERIC',
});

const float = (wire: number, read: Scalar['read']): Scalar => ({
  type: 'FLOAT',
  wire,
  zero: '0',
  read,
});
const text = (read: Scalar['read']): Scalar => ({
  type: 'STRING',
  wire: WIRE.length,
  zero: '""',
  read,
});

export const SCALARS: ReadonlyMap<string, Scalar> = new Map([
  ['int32', integer(WIRE.varint, readInt32)],
  ['sint32', integer(WIRE.varint, readSint32)],
  ['uint32', integer(WIRE.varint, (r) => in32Bits(r, r.varint()))],
  ['fixed32', integer(WIRE.fixed32, (r) => r.buffer.readUInt32LE(r.skip(4)))],
  ['sfixed32', integer(WIRE.fixed32, (r) => r.buffer.readInt32LE(r.skip(4)))],
  ['int64', integer(WIRE.varint, readInt64)],
  ['sint64', integer(WIRE.varint, (r) => r.zigzag())],
  ['sfixed64', integer(WIRE.fixed64, (r) => r.buffer.readBigInt64LE(r.skip(8)))],
  ['uint64', unsigned64(WIRE.varint, (r) => r.varint())],
  ['fixed64', unsigned64(WIRE.fixed64, (r) => r.buffer.readBigUInt64LE(r.skip(8)))],
  ['float', float(WIRE.fixed32, (r) => floatJson(r.float()))],
  ['double', float(WIRE.fixed64, (r) => doubleJson(r.double()))],
  ['string', text((r) => r.stringJson(r.end - r.at))],
  ['bytes', text((r) => base64Json(r.bytes(r.end - r.at)))],
  ['bool', { type: 'BOOLEAN', wire: WIRE.varint, zero: 'false', read: (r) => `${r.varint() > 0}` }],
]);

export function enumScalar({ fullName, values }: Enum): Scalar {
  const isNull = fullName === '.google.protobuf.NullValue';
  // Of two names for one number, the first counts.
  const entries = Object.entries(values).reverse();
  const names = new Map(entries.map(([name, number]) => [number, isNull ? 'null' : `"${name}"`]));
  const nameOf = (number: number) => names.get(number) ?? `${number}`;
  return {
    type: 'STRING',
    wire: WIRE.varint,
    zero: nameOf(entries.at(-1)?.[1] ?? 0),
    read: (reader) => nameOf(readInt32(reader)),
  };
}
