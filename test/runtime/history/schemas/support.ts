import { expect } from 'vitest';
import { parseEvent } from '../../../../runtime/history/event-json.ts';
import { InvalidEvent } from '../../../../runtime/history/invalid-event.ts';
import { SchemaDecoders } from '../../../../runtime/history/schemas/decoders.ts';
import type { Decoded } from '../../../../runtime/history/schemas/fields.ts';
import { type Frame, frameOf } from '../../../../runtime/history/schemas/frame.ts';
import { encoderFor } from '../../../../runtime/history/values.ts';
import type { SchemaType } from '../../../../runtime/ports/schema-registry.ts';

export const hex = (text: string) => Buffer.from(text.replaceAll(' ', ''), 'hex');

const textOf = (schema: unknown) => (typeof schema === 'string' ? schema : JSON.stringify(schema));

/** Decodes what follows the prefix of schema 7, or a whole value that has a header. */
export async function decoderOf(type: SchemaType, schema: unknown, references: object = {}) {
  const decoders = new SchemaDecoders({
    check: async () => '',
    schema: async () => ({
      type,
      text: textOf(schema),
      references: Object.entries(references).map(([name, text]) => ({ name, text: textOf(text) })),
    }),
  });
  await decoders.load(7);
  return (body: Uint8Array, header?: Uint8Array) =>
    decoders.decode(
      frameOf(header ? body : Buffer.concat([hex('00 00000007'), body]), header) as Frame,
    );
}

/** The reason of the dead letter that this makes. */
export function refusalOf(decode: () => unknown): string {
  try {
    decode();
  } catch (error) {
    if (error instanceof InvalidEvent) return error.message;
    throw error;
  }
  throw new Error('It was accepted');
}

/** Each top-level value as its column takes it. Throws if one does not fit. */
export function columnsOf({ json, fields }: Decoded) {
  const event = parseEvent(Buffer.from(json), true).event as Record<string, unknown>;
  return Object.fromEntries(
    fields.map(({ name, type }) => {
      const value = event[name] ?? null;
      const encode = encoderFor(type, { format: undefined, key: 'format' });
      return [name, value === null ? null : encode(value)];
    }),
  );
}

/** Any input gives one line of JSON or a dead letter. Says whether it was JSON. */
export function expectJsonOrRefusal(decode: () => Decoded): boolean {
  let json: string;
  try {
    json = decode().json;
  } catch (error) {
    if (error instanceof InvalidEvent) return false;
    throw error;
  }
  expect(parseEvent(Buffer.from(json), false).payload).not.toContain('\n');
  return true;
}
