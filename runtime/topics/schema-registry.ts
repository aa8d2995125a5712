const FRAME_BYTES = 5;

/**
 * The schema's id, if a message is in Schema Registry's framing: a zero, then the id in four bytes.
 * The id's first byte is zero too, which tells it from text in UTF-16.
 */
export function schemaRegistryId(message: Uint8Array): number | undefined {
  if (message.length < FRAME_BYTES || message[0] !== 0 || message[1] !== 0) return undefined;
  return new DataView(message.buffer, message.byteOffset).getUint32(1);
}

/** Why Snowplow's loader refuses such a message. */
export function schemaRegistryRefusal(message: Uint8Array): string | undefined {
  const id = schemaRegistryId(message);
  if (id === undefined) return undefined;
  return `the message is in a Schema Registry frame (Avro, Protobuf or JSON Schema, with the id ${id}), which Firn does not read; produce it without the registry's serializer`;
}
