import avro from 'avsc';
import { vi } from 'vitest';
import { eventConverter } from '../../runtime/history/rows.ts';
import { HASH_KEY } from '../simulation/history/world.ts';
import { historyWith } from './config.ts';

const SENT = Date.parse('2026-03-10T12:00:00Z');
export const REGISTRY = { schemaRegistry: { url: 'https://registry.example.com' } };

const bytesOf = (content) => {
  if (content === null || content === undefined || content instanceof Uint8Array) return content;
  return Buffer.from(typeof content === 'string' ? content : JSON.stringify(content));
};

/** Text and bytes stand for themselves, and anything else for its JSON. */
const messageOf = ({ value, key = undefined, headers = [] }) => ({
  value: bytesOf(value),
  key: bytesOf(key),
  headers: headers.map((header) => header.map(bytesOf)),
});

export const eventOf = (message) => ({
  topic: 'person',
  partition: 0,
  offset: 7,
  time: SENT,
  ...messageOf(message),
});

export const converterFor = (topic, context = {}) =>
  eventConverter(historyWith(REGISTRY, topic).topics[0], { hashKey: HASH_KEY, ...context });

/** A row without the columns that say where it was in Kafka, or else what became of the event. */
export function outcomeOf(converted) {
  if (!converted.line) return converted;
  const { kafka_topic, kafka_partition, kafka_offset, ...row } = JSON.parse(converted.line);
  return row;
}

export const convert = (topic, message) => outcomeOf(converterFor(topic)(eventOf(message)));

export const avroRecord = (fields) => ({
  type: 'record',
  name: 'Event',
  fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
});

export function framed(id, schema, value) {
  const prefix = Buffer.alloc(5);
  prefix.writeUInt32BE(id, 1);
  return Buffer.concat([prefix, avro.Type.forSchema(schema).toBuffer(value)]);
}

/** A registry of Avro schemas, by id. */
export const registryOf = (schemas, timeline = undefined) => ({
  async schema(id) {
    // The decoder is imported next, which takes real time.
    timeline?.during(vi.dynamicImportSettled());
    return schemas[id] && { type: 'AVRO', text: JSON.stringify(schemas[id]), references: [] };
  },
  check: async () => 'reached',
});
