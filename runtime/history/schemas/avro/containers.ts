import { BRANCH_KEY, VALUE_KEY } from '../../unions.ts';
import type { ByteReader } from '../byte-reader.ts';
import { fieldOf, type SchemaField } from '../fields.ts';
import { checkLength, inField } from '../mismatch.ts';
import { objectJson } from '../scalars.ts';
import { type Printer, readChoice } from './printer.ts';

export interface Named {
  readonly name: string;
  readonly printer: Printer;
}

const fieldsOf = (members: readonly Named[]) =>
  members.map(({ name, printer }) => fieldOf(name, printer));

export function recordPrinter(fields: readonly Named[]): Printer {
  const members = fields.map(({ name, printer }, at) => ({
    name,
    key: `${at === 0 ? '' : ','}${JSON.stringify(name)}:`,
    print: printer.print,
  }));
  function print(reader: ByteReader): string {
    reader.enter();
    let json = '{';
    for (const { name, key, print } of members) {
      try {
        json += key + print(reader);
      } catch (error) {
        throw inField(name, error);
      }
      checkLength(json.length);
    }
    reader.leave();
    return `${json}}`;
  }
  return { type: 'JSON', kind: 'object', fields: fieldsOf(fields), print };
}

/** Lists and maps come in blocks. A negative count is followed by the block's size in bytes. */
function readBlocks(reader: ByteReader, readItem: () => void): void {
  reader.enter();
  for (let count = Number(reader.zigzag()); count !== 0; count = Number(reader.zigzag())) {
    const size = count < 0 ? Number(reader.zigzag()) : undefined;
    const start = reader.at;
    // A null takes no bytes, so only the JSON bounds a count: an item and its comma are two.
    checkLength(Math.abs(count) * 2);
    for (let left = Math.abs(count); left > 0; left--) readItem();
    if (size !== undefined && size !== reader.at - start)
      throw reader.fault('a block does not have the size that it states', start);
  }
  reader.leave();
}

export function listPrinter(item: Printer): Printer {
  function print(reader: ByteReader): string {
    let json = '';
    readBlocks(reader, () => {
      json += json === '' ? item.print(reader) : `,${item.print(reader)}`;
      checkLength(json.length);
    });
    return `[${json}]`;
  }
  return { type: 'JSON', kind: 'list', print };
}

export function mapPrinter(value: Printer): Printer {
  function print(reader: ByteReader): string {
    // Readers of JSON disagree about a repeated key, while Avro's all keep the last.
    const members = new Map<string, string>();
    let length = 0;
    readBlocks(reader, () => {
      const key = reader.stringJson(reader.zigzag());
      const json = value.print(reader);
      members.set(key, json);
      length += key.length + json.length;
      checkLength(length);
    });
    return objectJson(members);
  }
  return { type: 'JSON', kind: 'object', print };
}

const branchOf = (name: string): string => `{"${BRANCH_KEY}":${JSON.stringify(name)}`;

function withBranch({ name, printer }: Named): Printer['print'] {
  const branch = branchOf(name);
  const { fields } = printer;
  if (printer.kind === 'object' && fields?.every((field) => !field.name.startsWith('@')))
    return (reader) => `${branch}${fields.length > 0 ? ',' : ''}${printer.print(reader).slice(1)}`;
  return (reader) => {
    reader.enter();
    const json = `${branch},"${VALUE_KEY}":${printer.print(reader)}}`;
    reader.leave();
    return json;
  };
}

/** NaN and the infinities are strings, which must not pass for those of another branch. */
function wrappedIfNotFinite({ name, printer }: Named): Printer['print'] {
  return (reader) => {
    const json = printer.print(reader);
    return json.startsWith('"') ? `${branchOf(name)},"${VALUE_KEY}":${json}}` : json;
  };
}

/** The fields of all of a union's records. One whose type differs among them takes JSON. */
function mergedFields(branches: readonly Named[]): SchemaField[] {
  const merged = new Map<string, SchemaField>();
  for (const field of branches.flatMap(({ printer }) => printer.fields ?? [])) {
    const first = merged.get(field.name) ?? field;
    merged.set(field.name, first.type === field.type ? first : { name: field.name, type: 'JSON' });
  }
  return [...merged.values()];
}

export function unionPrinter(branches: readonly Named[]): Printer {
  const values = branches.filter(({ printer }) => printer.kind !== 'null');
  const kinds = new Set(values.map(({ printer }) => printer.kind));
  const isAmbiguous = kinds.size < values.length;
  const prints = branches.map((branch) => {
    const { kind, type, print } = branch.printer;
    if (isAmbiguous && kind !== 'null') return withBranch(branch);
    return type === 'FLOAT' && kinds.has('string') ? wrappedIfNotFinite(branch) : print;
  });
  const print = (reader: ByteReader) => readChoice(reader, prints, 'union')(reader);
  if (isAmbiguous) return { type: 'JSON', kind: 'union', fields: mergedFields(values), print };
  const only = values.length === 1 ? values[0]?.printer : undefined;
  return { type: 'JSON', ...only, kind: 'union', print };
}
