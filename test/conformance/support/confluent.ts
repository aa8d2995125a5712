import { run, script, tool } from './tools.ts';

/** Python's own types, for the values that JSON cannot carry to the serializers. */
export const python = {
  float: (text) => ({ $float: text }),
  decimal: (text) => ({ $decimal: text }),
  bytes: (hex) => ({ $hex: hex }),
  date: (iso) => ({ $date: iso }),
  time: (iso) => ({ $time: iso }),
  datetime: (iso) => ({ $datetime: iso }),
  uuid: (text) => ({ $uuid: text }),
  /** One named branch of an Avro union. */
  branch: (name, value) => ({ $branch: [name, value] }),
};

/**
 * Produces with Confluent's Python client. A message has `key`, `value`, `headers` and `time`. A key
 * or value is text, bytes, null, or an object with the `format`, schema and `value` to serialize.
 */
export async function produceWithConfluent({ brokers: [broker] }, { url }, topic, messages) {
  const input = JSON.stringify({ broker, registry: url, topic, messages }, (_, value) =>
    typeof value === 'bigint' ? { $int: String(value) } : value,
  );
  const { status, stderr } = await run(
    tool('confluent', 'python'),
    [script('produce_with_confluent.py')],
    { input, env: { NO_PROXY: '127.0.0.1', no_proxy: '127.0.0.1' } },
  );
  if (status !== 0) throw new Error(stderr);
}
