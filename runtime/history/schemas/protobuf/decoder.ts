import type { Type } from 'protobufjs';
import type { RegisteredSchema } from '../../../ports/schema-registry.ts';
import { ByteReader } from '../byte-reader.ts';
import { type Decoded, NO_FIELDS } from '../fields.ts';
import type { Frame } from '../frame.ts';
import { Mismatch } from '../mismatch.ts';
import { messagePrinters } from './messages.ts';
import { messagesIn, type ParsedProtobuf, parseProtobuf } from './parse.ts';

/**
 * Each map has a hidden message for its entries, which some producers count and others do not. A
 * registry's text may also have moved maps forward. So a message's index may be too high by up to
 * the number of maps that stand before it.
 */
function nestedAt(parent: Type, index: number, { earlierMaps }: ParsedProtobuf): Type | undefined {
  const [first, second] = messagesIn(parent).filter(
    ({ fullName }, at) => at <= index && index <= at + (earlierMaps.get(fullName) ?? 0),
  );
  if (!first || !second) return first;
  throw new Mismatch(
    `its index may mean ${first.name} or ${second.name}, since producers count the maps of ${parent.name} differently; declare the type at the top of its file`,
  );
}

/** The indexes are a count and a path through the file's messages. A lone 0 means the first. */
function readMessageType(indexes: ByteReader | undefined, parsed: ParsedProtobuf): Type {
  const { messages } = parsed;
  const count = Number(indexes?.zigzag() ?? 0);
  let type = count < 0 ? undefined : messages[count === 0 ? 0 : Number(indexes?.zigzag())];
  for (let step = 1; type && step < count; step++)
    type = nestedAt(type, Number(indexes?.zigzag()), parsed);
  if (!type) throw new Mismatch('its message indexes name no message of the schema');
  return type;
}

export function protobufDecoder(schema: RegisteredSchema): (frame: Frame) => Decoded {
  const parsed = parseProtobuf(schema);
  const printerOf = messagePrinters(parsed);
  // A fault of the schema should show now, not with some later message.
  for (const message of parsed.messages) printerOf(message);
  return ({ bytes, start, headerRest }) => {
    const reader = new ByteReader(bytes, start);
    const inHeader = headerRest?.length ? new ByteReader(headerRest) : undefined;
    const type = readMessageType(headerRest ? inHeader : reader, parsed);
    const { print, fields = NO_FIELDS } = printerOf(type);
    return { json: print(reader, [reader.at, reader.end]), fields, zeroIsUnset: true };
  };
}
