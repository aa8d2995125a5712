import avsc, { type Type } from 'avsc';
import { isRecord, type JsonRow } from '../../../core/json.ts';
import type { RegisteredSchema } from '../../../ports/schema-registry.ts';
import { ByteReader } from '../byte-reader.ts';
import { decimalJson, unscaledText } from '../decimal-json.ts';
import type { Decoded } from '../fields.ts';
import type { Frame } from '../frame.ts';
import { VARIABLE_DECIMAL } from '../logical-types.ts';
import { listPrinter, mapPrinter, recordPrinter, unionPrinter } from './containers.ts';
import { type ParsedAvro, parseAvro } from './parse.ts';
import { type Printer, readChoice, readInt } from './printer.ts';
import { binary, readBytes, scalarPrinter, text } from './scalars.ts';

const { ArrayType, EnumType, MapType, RecordType, WrappedUnionType } = avsc.types;

const VARIABLE_DECIMAL_PRINTER = text((reader) => {
  const scale = readInt(reader);
  return decimalJson(unscaledText(readBytes(reader)), scale);
});

/** The names of a record's fields, or an enum's symbols. */
function namesOf({ fields, symbols }: JsonRow): string[] {
  const names = [fields ?? symbols].flat().map((entry) => (isRecord(entry) ? entry.name : entry));
  const valid = new Set(names.filter((name) => typeof name === 'string'));
  if (valid.size < names.length) throw new Error(`a name is missing or repeated in ${names}`);
  return [...valid];
}

function compile({ root, written }: ParsedAvro): Printer {
  const records = new Map<Type, Printer>();

  function record(type: Type, fieldTypes: readonly Type[], schema: JsonRow): Printer {
    const names = namesOf(schema);
    const layout = fieldTypes.map(({ typeName }, at) => `${typeName} ${names[at]}`).join();
    const connectName = schema['connect.name'] ?? type.name;
    if (connectName === VARIABLE_DECIMAL && layout === 'int scale,bytes value')
      return VARIABLE_DECIMAL_PRINTER;
    // What the record's own fields find, if they refer back to it.
    records.set(type, { type: 'JSON', kind: 'object', print: (reader) => printer.print(reader) });
    const printer = recordPrinter(
      fieldTypes.map((field, at) => ({ name: names[at] ?? '', printer: printerOf(field) })),
    );
    records.set(type, printer);
    return printer;
  }

  function printerOf(type: Type): Printer {
    const schema = written.get(type) ?? {};
    const { typeName } = type;
    if (type instanceof RecordType) {
      const fieldTypes = type.fields.map((field) => field.type);
      return records.get(type) ?? record(type, fieldTypes, schema);
    }
    if (type instanceof ArrayType) return listPrinter(printerOf(type.itemsType));
    if (type instanceof MapType) return mapPrinter(printerOf(type.valuesType as Type));
    if (type instanceof WrappedUnionType) {
      return unionPrinter(
        type.types.map((branch) => ({ name: `${branch.branchName}`, printer: printerOf(branch) })),
      );
    }
    if (type instanceof EnumType) {
      const symbols = namesOf(schema).map((symbol) => JSON.stringify(symbol));
      return text((reader) => readChoice(reader, symbols, 'enum'));
    }
    return scalarPrinter(typeName, schema);
  }

  return printerOf(root);
}

export function avroDecoder(schema: RegisteredSchema): (frame: Frame) => Decoded {
  const parsed = parseAvro(schema);
  const { root, written } = parsed;
  // Confluent's serializers write a message of plain bytes without Avro's length.
  const { print, fields = [] } =
    root.typeName === 'bytes'
      ? binary(written.get(root) ?? {}, (reader) => reader.bytes(reader.end - reader.at))
      : compile(parsed);
  return ({ bytes, start }) => {
    const reader = new ByteReader(bytes, start);
    const json = print(reader);
    if (reader.at < reader.end) throw reader.fault('bytes are left over');
    return { json, fields };
  };
}
