import { fieldOfColumn } from '../../../model/kinds/history/columns.ts';
import type { HistoryTopic } from '../../../model/kinds/history/config.ts';
import { type Field, type FieldSource, fieldOf } from '../../../model/kinds/history/fields.ts';
import type { JsonRow } from '../../core/json.ts';
import { schemaRegistryId } from '../../topics/schema-registry.ts';
import { ensureSize, type ParsedEvent, parseEvent, parseJson } from '../event-json.ts';
import { InvalidEvent, withField } from '../invalid-event.ts';
import { fromConnectJson } from '../schemas/connect-json.ts';
import type { SchemaDecoders } from '../schemas/decoders.ts';
import { type Decoded, NO_FIELDS, type SchemaField } from '../schemas/fields.ts';
import { frameOf, KEY_SCHEMA_HEADER, VALUE_SCHEMA_HEADER } from '../schemas/frame.ts';
import { ensureEnvelope, rowFields } from './debezium.ts';
import type { KafkaEvent } from './event.ts';
import { asBuffer, headerNamed, readHeaders } from './headers.ts';
import { KEY_READERS } from './keys.ts';

/** Stops a conversion that needs something from outside. It is tried again after `load`. */
export class NotLoaded extends Error {
  readonly load: () => Promise<void>;

  constructor(load: () => Promise<void>) {
    super('a schema or a column is not loaded yet');
    this.load = load;
  }
}

export interface ReadValue extends ParsedEvent<JsonRow>, Pick<Decoded, 'zeroIsUnset'> {
  /** Empty if the message has no schema. */
  readonly fields: readonly SchemaField[];
}

export const fieldsInUse = ({ columns, filter = [] }: HistoryTopic): Field[] => [
  ...columns.map(fieldOfColumn),
  ...filter.map(fieldOf),
];

export const pathsIn = (fields: readonly Field[], part: FieldSource): string[] =>
  fields.filter(({ from }) => from === part).map(({ path = '' }) => path);

/** Reads the parts of a topic's messages. Each method throws `InvalidEvent` or `NotLoaded`. */
export class MessageReader {
  readonly #topic: HistoryTopic;
  readonly #decoders: SchemaDecoders | undefined;
  readonly #headerNames: readonly string[];
  readonly #readsKey: boolean;

  constructor(topic: HistoryTopic, decoders: SchemaDecoders | undefined) {
    const used = fieldsInUse(topic);
    this.#topic = topic;
    this.#decoders = decoders;
    this.#headerNames = pathsIn(used, 'header');
    this.#readsKey = pathsIn(used, 'key').length > 0;
  }

  /** Undefined if the bytes name no schema. */
  #decode(bytes: Uint8Array, header: Uint8Array | undefined): Decoded | undefined {
    const decoders = this.#decoders;
    if (!decoders) {
      const id = schemaRegistryId(bytes);
      // A JSON Schema message that names its schema in a header is plain JSON.
      if (id === undefined && (!header || asBuffer(bytes).toString().trim().startsWith('{')))
        return undefined;
      throw new InvalidEvent(
        `the message is in a Schema Registry frame (Avro, Protobuf or JSON Schema, with the id ${id ?? 'in a header'}); set schemaRegistry`,
      );
    }
    const frame = frameOf(bytes, header);
    if (!frame) return undefined;
    ensureSize(bytes);
    if (!decoders.has(frame.schemaId)) throw new NotLoaded(() => decoders.load(frame.schemaId));
    return decoders.decode(frame);
  }

  /** Kafka Connect's JSON may hold its own schema, which says how to read decimals and times. */
  #fromConnect(event: unknown): Decoded | undefined {
    return this.#topic.envelope ? fromConnectJson(event) : undefined;
  }

  headers({ headers }: KafkaEvent): JsonRow {
    return this.#headerNames.length === 0 ? {} : readHeaders(headers, this.#headerNames);
  }

  #keyOf(key: Uint8Array, { headers, isShaped }: KafkaEvent): unknown {
    const { keyFormat = 'text' } = this.#topic;
    if (isShaped) return KEY_READERS.json(key);
    ensureSize(key);
    if (keyFormat !== 'registry') {
      const plain = KEY_READERS[keyFormat](key);
      const unwrapped = this.#fromConnect(plain);
      return unwrapped ? parseJson(unwrapped.json, true).event : plain;
    }
    const decoded = this.#decode(key, headerNamed(headers, KEY_SCHEMA_HEADER));
    if (decoded) return parseJson(decoded.json, true).event;
    throw new InvalidEvent('it names no schema; correct keyFormat');
  }

  key(event: KafkaEvent): unknown {
    try {
      return this.#readsKey && event.key ? this.#keyOf(event.key, event) : null;
    } catch (error) {
      throw withField('the key', error);
    }
  }

  /** `exact` keeps every digit of each number in the result's `event`. */
  value(bytes: Uint8Array, event: KafkaEvent, exact: boolean): ReadValue {
    const header = headerNamed(event.headers, VALUE_SCHEMA_HEADER);
    let decoded = event.isShaped ? undefined : this.#decode(bytes, header);
    let parsed = parseEvent(decoded?.json ?? bytes, exact);
    if (!this.#topic.envelope) {
      const fields = decoded?.fields ?? NO_FIELDS;
      return {
        event: parsed.event,
        payload: parsed.payload,
        fields,
        zeroIsUnset: decoded?.zeroIsUnset ?? event.zeroIsUnset,
      };
    }
    const unwrapped = decoded ? undefined : this.#fromConnect(parsed.event);
    if (unwrapped) [decoded, parsed] = [unwrapped, parseEvent(unwrapped.json, exact)];
    ensureEnvelope(parsed.event);
    return { ...parsed, fields: rowFields(decoded?.fields ?? NO_FIELDS) };
  }
}
