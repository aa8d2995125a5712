export type SchemaType = 'AVRO' | 'PROTOBUF' | 'JSON';

/** A number from a message's prefix, or a GUID from its header, with dashes and in lower case. */
export type SchemaId = number | string;

export interface SchemaReference {
  /** What the referring schema calls it: an Avro type, an import's path or the URL of a `$ref`. */
  readonly name: string;
  readonly text: string;
}

export interface RegisteredSchema {
  readonly type: SchemaType;
  readonly text: string;
  /** All that it refers to, directly or not. Each stands once, after those that it refers to. */
  readonly references: readonly SchemaReference[];
}

export interface SchemaRegistry {
  /** Undefined only if the registry itself says that it has no such schema. Any other failure throws. */
  schema(id: SchemaId): Promise<RegisteredSchema | undefined>;
  /** Tries the address and the login, and says what it found. */
  check(): Promise<string>;
}
