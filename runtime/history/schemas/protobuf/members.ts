import type { ByteReader } from '../byte-reader.ts';
import type { Column } from '../fields.ts';
import { checkLength, inField } from '../mismatch.ts';
import { objectJson } from '../scalars.ts';
import type { Scalar } from './scalars.ts';
import { type Found, type Spans, scan, seek, type WireField } from './wire.ts';

/** Gives the JSON of a message or a field, from all the spans that it has. */
export interface Printer extends Column {
  readonly print: (reader: ByteReader, spans: Spans) => string;
}

/** A field of a message. */
export interface Member extends Printer, WireField {
  /** Its JSON if the message lacks it. Undefined if it is required. */
  readonly absent: string | undefined;
}

export interface Layout {
  readonly members: readonly Member[];
  readonly byNumber: ReadonlyMap<number, Member>;
}

export function memberJson(reader: ByteReader, member: Member | undefined, found: Found): string {
  if (!member) return 'null';
  try {
    const spans = found[member.place];
    const json = spans ? member.print(reader, spans) : member.absent;
    if (json === undefined) throw reader.fault('it is required and missing');
    return json;
  } catch (error) {
    throw inField(member.name, error);
  }
}

/** If a single value comes twice, the last counts. */
export const scalarPrinter = ({ type, zero, read }: Scalar): Printer => ({
  type,
  print: (reader, spans) => (spans.length === 0 ? zero : read(seek(reader, spans))),
});

export function listPrinter(item: Printer, packable: Scalar | undefined): Printer {
  function print(reader: ByteReader, spans: Spans): string {
    reader.enter();
    let json = '';
    const add = (value: string) => {
      json += json === '' ? value : `,${value}`;
      checkLength(json.length);
    };
    for (let part = 0; part < spans.length; part += 2) {
      if (!packable) add(item.print(reader, spans.slice(part, part + 2)));
      else for (seek(reader, spans, part); reader.at < reader.end; ) add(packable.read(reader));
    }
    reader.leave();
    return `[${json}]`;
  }
  return { type: 'JSON', print };
}

/** A map is a list of entries, in which a missing key or value is its type's zero. */
export function mapPrinter(key: Member, value: Member): Printer {
  const entry = new Map([
    [1, key],
    [2, value],
  ]);
  function print(reader: ByteReader, spans: Spans): string {
    reader.enter();
    const members = new Map<string, string>();
    for (let part = 0, length = 0; part < spans.length; part += 2) {
      const found = scan(reader, spans.slice(part, part + 2), entry);
      const name = key.print(reader, found[key.place] ?? []);
      const json = value.print(reader, found[value.place] ?? []);
      members.set(name.startsWith('"') ? name : `"${name}"`, json);
      length += name.length + json.length;
      checkLength(length);
    }
    reader.leave();
    return objectJson(members);
  }
  return { type: 'JSON', print };
}
