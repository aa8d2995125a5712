const FRAME_BYTES = 5;

/**
 * Returns a reason to refuse a message in Schema Registry's framing: a zero, then the schema's id
 * in four bytes. The id's first byte is zero too, which tells it from text in UTF-16.
 */
export function schemaRegistryRefusal(message: Uint8Array): string | undefined {
  if (message.length < FRAME_BYTES || message[0] !== 0 || message[1] !== 0) return undefined;
  const id = new DataView(message.buffer, message.byteOffset).getUint32(1);
  return `the message is in a Schema Registry frame (Avro, Protobuf or JSON Schema, with the id ${id}), which Firn does not read; produce it without the registry's serializer`;
}
