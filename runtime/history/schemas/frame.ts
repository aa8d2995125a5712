import type { SchemaId } from '../../ports/schema-registry.ts';
import { InvalidEvent } from '../invalid-event.ts';
import { uuidText } from './scalars.ts';

export const VALUE_SCHEMA_HEADER = '__value_schema_id';
export const KEY_SCHEMA_HEADER = '__key_schema_id';

/** A zero and a number in four bytes. */
const ID_BYTES = 5;
/** A one and a GUID. */
const GUID_BYTES = 17;

export interface Frame {
  readonly schemaId: SchemaId;
  readonly bytes: Buffer;
  /** Where the prefix ends. */
  readonly start: number;
  /** What follows the id in a header. Protobuf's message indexes are then here, not in `bytes`. */
  readonly headerRest?: Buffer;
}

const bufferOf = (bytes: Uint8Array): Buffer =>
  Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

const startsWithId = (bytes: Uint8Array): boolean => bytes[0] === 0 && bytes.length >= ID_BYTES;

function fromHeader(bytes: Buffer, header: Buffer): Frame {
  if (header[0] === 1 && header.length >= GUID_BYTES) {
    const schemaId = uuidText(header.subarray(1, GUID_BYTES));
    return { schemaId, bytes, start: 0, headerRest: header.subarray(GUID_BYTES) };
  }
  if (!startsWithId(header))
    throw new InvalidEvent(
      `the schema id header has ${header.length} bytes, which are neither a 1 and a GUID nor a 0 and an id`,
    );
  const schemaId = header.readUInt32BE(1);
  return { schemaId, bytes, start: 0, headerRest: header.subarray(ID_BYTES) };
}

/**
 * Undefined if the bytes are not framed. `header` is the schema id header's value, which is tried
 * first. Throws `InvalidEvent` if it is malformed.
 */
export function frameOf(bytes: Uint8Array, header: Uint8Array | undefined): Frame | undefined {
  if (header) return fromHeader(bufferOf(bytes), bufferOf(header));
  if (!startsWithId(bytes)) return undefined;
  const buffer = bufferOf(bytes);
  return { schemaId: buffer.readUInt32BE(1), bytes: buffer, start: ID_BYTES };
}
