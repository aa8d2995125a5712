import protobuf, { type Field, type FieldBase, type Type } from 'protobufjs';
import { isRecord } from '../../../core/json.ts';
import type { ByteReader } from '../byte-reader.ts';
import { type DecimalType, decimalType } from '../decimal-json.ts';
import { fieldOf } from '../fields.ts';
import { integerParameter } from '../logical-types.ts';
import { checkLength } from '../mismatch.ts';
import { base64Json } from '../scalars.ts';
import {
  type Layout,
  listPrinter,
  type Member,
  mapPrinter,
  memberJson,
  type Printer,
  scalarPrinter,
} from './members.ts';
import type { ParsedProtobuf } from './parse.ts';
import { enumScalar, SCALARS } from './scalars.ts';
import { wellKnown } from './well-known.ts';
import { joinedBytes, type Spans, scan, WIRE } from './wire.ts';

/** The precision and scale that Confluent's converter writes into a field's options. */
function declaredDecimal({ parsedOptions }: FieldBase): DecimalType | undefined {
  const params = [parsedOptions ?? []]
    .flat()
    .flatMap((option) => [option['(confluent.field_meta)'], option['(.confluent.field_meta)']])
    .flatMap((meta) => meta?.params ?? [])
    .filter(isRecord);
  const [precision, scale] = ['precision', 'scale'].map((name) =>
    integerParameter(params.find(({ key }) => key === name)?.value),
  );
  return scale === undefined ? undefined : decimalType(precision, scale);
}

/** As in Protobuf's own JSON, an extension has its full name in brackets, and a group lower case. */
function keyOf({ name, protoName, declaringField, resolvedType }: FieldBase): string {
  if (declaringField) return `[${name.slice(1)}]`;
  const isGroup = resolvedType && 'group' in resolvedType && resolvedType.group;
  return isGroup && name.toLowerCase() === resolvedType.name.toLowerCase()
    ? name.toLowerCase()
    : (protoName ?? name);
}

function objectPrinter({ members, byNumber }: Layout): Printer {
  const keyed = members.map((member, at) => ({ member, key: `${at ? ',' : ''}"${member.name}":` }));
  const unknownKey = `${members.length > 0 ? ',' : ''}"@unknown":`;
  function print(reader: ByteReader, spans: Spans): string {
    reader.enter();
    const unknown: number[] = [];
    const found = scan(reader, spans, byNumber, unknown);
    let json = '{';
    for (const { member, key } of keyed) {
      json += key + memberJson(reader, member, found);
      checkLength(json.length);
    }
    if (unknown.length > 0) json += unknownKey + base64Json(joinedBytes(reader, unknown));
    reader.leave();
    return `${json}}`;
  }
  return { type: 'JSON', fields: members.map((member) => fieldOf(member.name, member)), print };
}

/** Gives the printer of any message of a schema, and compiles each when it is first asked for. */
export function messagePrinters({ find }: ParsedProtobuf): (type: Type) => Printer {
  const printers = new Map<Type, Printer>();

  function printerByName(fullName: string): Printer | undefined {
    const type = find(fullName);
    return type && printerOf(type);
  }

  /** One value of a field's type, whether or not the field is a list or map of them. */
  function single(field: FieldBase, typeName: string, place: number) {
    const { resolvedType: type } = field;
    const scalar =
      SCALARS.get(typeName) ?? (type instanceof protobuf.Enum ? enumScalar(type) : undefined);
    const printer = scalar
      ? scalarPrinter(scalar)
      : printerOf(type as Type, declaredDecimal(field));
    const member: Member = {
      ...printer,
      name: keyOf(field),
      place,
      wire: scalar?.wire ?? (!field.map && (field as Field).delimited ? WIRE.group : WIRE.length),
      isPackable: false,
      rivals: [],
      absent: scalar?.zero ?? 'null',
    };
    return { member, packable: scalar?.wire === WIRE.length ? undefined : scalar };
  }

  /** A registry may write a map as the list of entries that it is short for. */
  function mapOf(field: FieldBase): Printer | undefined {
    const side = (of: FieldBase, type: string, place: number) => {
      const { member } = single(of, type, place);
      // A map's values have lengths, even in a file whose other messages are delimited.
      return member.wire === WIRE.group ? { ...member, wire: WIRE.length } : member;
    };
    if (field instanceof protobuf.MapField)
      return mapPrinter(side(field, field.keyType, 0), side(field, field.type, 1));
    const entry = field.resolvedType;
    if (!field.repeated || !(entry instanceof protobuf.Type && entry.options?.map_entry)) return;
    const [key, value] = [entry.fieldsById[1], entry.fieldsById[2]];
    if (!key || !value || key.resolvedType) return;
    return mapPrinter(side(key, key.type, 0), side(value, value.type, 1));
  }

  function memberOf(field: Field, place: number, all: readonly Field[]): Member {
    const { member, packable } = single(field, field.type, place);
    const many = { ...member, fields: undefined };
    const map = mapOf(field);
    if (map) return { ...many, ...map, wire: WIRE.length, absent: '{}' };
    if (field.repeated)
      return { ...many, ...listPrinter(member, packable), isPackable: !!packable, absent: '[]' };
    const rivals = (field.partOf?.fieldsArray ?? []).filter((other) => other !== field);
    const absent = field.hasPresence ? 'null' : member.absent;
    return {
      ...member,
      rivals: rivals.map((rival) => all.indexOf(rival)),
      absent: field.required ? undefined : absent,
    };
  }

  function printerOf(type: Type, decimal?: DecimalType): Printer {
    // Only a decimal differs from field to field.
    const isShared = !(decimal && type.fullName === '.confluent.type.Decimal');
    const known = isShared && printers.get(type);
    if (known) return known;
    // What the message's own fields find, if they refer back to it.
    if (isShared) printers.set(type, { type: 'JSON', print: (...how) => printer.print(...how) });
    const fields = type.fieldsArray;
    const special = wellKnown(type.fullName, fields.map((f) => `${f.type} ${f.name}`).join());
    const numbered = fields.map((field, at) => [field.id, memberOf(field, at, fields)] as const);
    const layout = { members: numbered.map(([, member]) => member), byNumber: new Map(numbered) };
    const printer = special?.(layout, { decimal, printerByName }) ?? objectPrinter(layout);
    if (isShared) printers.set(type, printer);
    return printer;
  }

  return printerOf;
}
