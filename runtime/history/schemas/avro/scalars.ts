import type { JsonRow } from '../../../core/json.ts';
import type { ByteReader } from '../byte-reader.ts';
import { decimalJson, decimalType, unscaledText } from '../decimal-json.ts';
import {
  AVRO_TIMES,
  CONNECT_DECIMAL,
  CONNECT_TIMES,
  connectDecimal,
  integerParameter,
  ZONED_TIMESTAMP,
} from '../logical-types.ts';
import { base64Json, doubleJson, floatJson, uuidText } from '../scalars.ts';
import { durationJson } from '../time-json.ts';
import { type Printer, readInt } from './printer.ts';

export const text = (print: Printer['print'], type: Printer['type'] = 'STRING'): Printer => ({
  type,
  kind: 'string',
  print,
});

const number = (print: Printer['print'], type: Printer['type']): Printer => ({
  type,
  kind: 'number',
  print,
});

export const readBytes = (reader: ByteReader): Buffer => reader.bytes(reader.zigzag());
const readLong = (reader: ByteReader) => reader.zigzag();

function printBoolean(reader: ByteReader): string {
  const byte = reader.byte();
  if (byte > 1) throw reader.fault('a boolean is neither 0 nor 1', reader.at - 1);
  return byte === 1 ? 'true' : 'false';
}

/** Bytes that hold the unscaled value's bytes and then the scale. */
function printBigDecimal(reader: ByteReader): string {
  const length = Number(reader.zigzag());
  const end = reader.at + length;
  const json = decimalJson(unscaledText(readBytes(reader)), readInt(reader));
  if (reader.at !== end) throw reader.fault('a big-decimal has the wrong length');
  return json;
}

function printDuration(reader: ByteReader): string {
  const bytes = reader.bytes(12);
  const calendar = `${bytes.readUInt32LE(0)}M${bytes.readUInt32LE(4)}D`;
  return durationJson(bytes.readUInt32LE(8), 3, calendar);
}

function integer(schema: JsonRow, bits: 32 | 64): Printer {
  const read = bits === 32 ? readInt : readLong;
  const time = CONNECT_TIMES.get(schema['connect.name']) ?? AVRO_TIMES.get(schema.logicalType);
  if (time?.bits === bits) return text((reader) => time.print(read(reader)), time.type);
  return number((reader) => `${read(reader)}`, 'INTEGER');
}

function decimalOf(schema: JsonRow) {
  const scale = integerParameter(schema.scale ?? 0);
  if (schema.logicalType === 'decimal' && scale !== undefined)
    return decimalType(integerParameter(schema.precision), scale);
  const isConnect = schema['connect.name'] === CONNECT_DECIMAL;
  return isConnect ? connectDecimal(schema['connect.parameters']) : undefined;
}

export function binary(schema: JsonRow, read: (reader: ByteReader) => Buffer): Printer {
  const decimal = decimalOf(schema);
  if (decimal) return text((reader) => decimal.print(unscaledText(read(reader))), decimal.type);
  const { logicalType, size } = schema;
  if (logicalType === 'big-decimal' && read === readBytes) return text(printBigDecimal);
  if (logicalType === 'duration' && size === 12) return text(printDuration);
  if (logicalType === 'uuid' && size === 16) return text((reader) => `"${uuidText(read(reader))}"`);
  return text((reader) => base64Json(read(reader)));
}

/** As Avro prescribes, a logical type that is unknown or misplaced leaves the type beneath it. */
export function scalarPrinter(typeName: string, schema: JsonRow): Printer {
  switch (typeName) {
    case 'null':
      return { type: 'STRING', kind: 'null', print: () => 'null' };
    case 'boolean':
      return { type: 'BOOLEAN', kind: 'boolean', print: printBoolean };
    case 'int':
      return integer(schema, 32);
    case 'long':
      return integer(schema, 64);
    case 'float':
      return number((reader) => floatJson(reader.float()), 'FLOAT');
    case 'double':
      return number((reader) => doubleJson(reader.double()), 'FLOAT');
    case 'bytes':
      return binary(schema, readBytes);
    case 'fixed':
      return binary(schema, (reader) => reader.bytes(Number(schema.size)));
    case 'string':
      return text(
        (reader) => reader.stringJson(reader.zigzag()),
        schema['connect.name'] === ZONED_TIMESTAMP ? 'TIMESTAMP' : 'STRING',
      );
    default:
      throw new Error(`unknown type ${typeName}`);
  }
}
