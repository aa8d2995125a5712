import { messageOf } from '../../core/errors.ts';
import type {
  RegisteredSchema,
  SchemaId,
  SchemaRegistry,
  SchemaType,
} from '../../ports/schema-registry.ts';
import { MAX_EVENT_BYTES } from '../event-json.ts';
import { InvalidEvent } from '../invalid-event.ts';
import type { Decoded } from './fields.ts';
import type { Frame } from './frame.ts';
import { asInvalidEvent, checkBytes } from './mismatch.ts';

/** How many schemas are kept, and how many unusable ids. */
export const MAX_SCHEMAS = 1000;

type Decoder = (frame: Frame) => Decoded;
type Compiler = (schema: RegisteredSchema) => Decoder;

/** Each format's library loads with the first schema that needs it. */
const COMPILERS: Record<SchemaType, () => Promise<Compiler>> = {
  AVRO: async () => (await import('./avro/decoder.ts')).avroDecoder,
  PROTOBUF: async () => (await import('./protobuf/decoder.ts')).protobufDecoder,
  JSON: async () => (await import('./json-schema/decoder.ts')).jsonSchemaDecoder,
};

function remember<Value>(known: Map<SchemaId, Value>, id: SchemaId, value: Value): void {
  known.set(id, value);
  for (const oldest of known.keys()) {
    if (known.size <= MAX_SCHEMAS) return;
    known.delete(oldest);
  }
}

/** Turns framed messages into JSON. Only loading waits, so that a batch is decoded in one go. */
export class SchemaDecoders {
  readonly #registry: SchemaRegistry;
  readonly #decoders = new Map<SchemaId, Decoder>();
  /** Kept apart, so that a flood of garbage ids pushes out no real schema. */
  readonly #refusals = new Map<SchemaId, string>();
  readonly #loading = new Map<SchemaId, Promise<void>>();

  constructor(registry: SchemaRegistry) {
    this.#registry = registry;
  }

  has(id: SchemaId): boolean {
    return this.#decoders.has(id) || this.#refusals.has(id);
  }

  /**
   * Fetches and compiles once. The registry's errors pass through, and are not remembered. An id
   * that `has` confirms stays until another is loaded.
   */
  async load(id: SchemaId): Promise<void> {
    if (this.has(id)) return;
    const loading =
      this.#loading.get(id) ?? this.#fetch(id).finally(() => this.#loading.delete(id));
    this.#loading.set(id, loading);
    await loading;
  }

  async #fetch(id: SchemaId): Promise<void> {
    const schema = await this.#registry.schema(id);
    if (!schema) return remember(this.#refusals, id, `the registry has no schema ${id}`);
    // A library that fails to load is no fault of the schema, and must make no dead letters.
    const compile = await COMPILERS[schema.type]();
    try {
      remember(this.#decoders, id, compile(schema));
    } catch (error) {
      const reason = `the ${schema.type} schema ${id} cannot be compiled: ${messageOf(error)}`;
      remember(this.#refusals, id, reason);
    }
  }

  /** Throws `InvalidEvent` if the schema is unusable, or the message does not match it. */
  decode(frame: Frame): Decoded {
    const { schemaId, bytes } = frame;
    const decoder = this.#decoders.get(schemaId);
    if (!decoder) {
      const refusal = this.#refusals.get(schemaId);
      throw refusal ? new InvalidEvent(refusal) : new Error(`Schema ${schemaId} is not loaded`);
    }
    if (bytes.length > MAX_EVENT_BYTES)
      throw new InvalidEvent(
        `too large: ${bytes.length} bytes, and the limit is ${MAX_EVENT_BYTES}`,
      );
    try {
      const decoded = decoder(frame);
      checkBytes(decoded.json);
      return decoded;
    } catch (error) {
      throw asInvalidEvent(error, `schema ${schemaId}`);
    }
  }
}
