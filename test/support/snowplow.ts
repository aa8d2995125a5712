import { checkConfig } from '../../model/config/check.ts';
import { EVENT_FIELDS } from '../../model/kinds/snowplow/fields.ts';
import { snowplows } from '../../model/kinds/snowplow/settings.ts';
import { TableLayout } from '../../runtime/snowplow/layout.ts';
import { schemaReader } from '../../runtime/snowplow/schemas.ts';
import { transformEvents } from '../../runtime/snowplow/transform.ts';
import { BASE } from './config.ts';

export const KAFKA = { kafka: { brokers: ['127.0.0.1:9'], topic: 'enriched' } };
export const PUBSUB = { pubsub: { topic: 'projects/acme-sp/topics/enriched' } };

/** A config with the one loader web. */
export const snowplowConfig = (loader = PUBSUB, rest = {}) => ({
  ...BASE,
  snowplow: [{ name: 'web', ...loader }],
  ...rest,
});

export const snowplowWith = (loader = PUBSUB, rest = {}) =>
  snowplows(checkConfig(snowplowConfig(loader, rest)))[0];

/** An enriched event, whose `txn_id` and `event_id` are made from `n`. */
export function event(n = 1, fields = {}) {
  const all = {
    txn_id: n,
    event_id: `00000000-0000-4000-8000-${`${n}`.padStart(12, '0')}`,
    collector_tstamp: '2026-03-10 12:00:00.123',
    v_collector: 'c',
    v_etl: 'e',
    ...fields,
  };
  return EVENT_FIELDS.map(({ name }) => all[name] ?? '').join('\t');
}

/** `data` is JSON text, or a value. */
export const described = (schema, data) =>
  `{"schema":"iglu:${schema.replace(/\/(?=[^/]*$)/, '/jsonschema/')}","data":${typeof data === 'string' ? data : JSON.stringify(data)}}`;
export const contexts = (...entities) =>
  described('com.snowplowanalytics.snowplow/contexts/1-0-1', `[${entities.join()}]`);
export const payload = (inner) =>
  described('com.snowplowanalytics.snowplow/unstruct_event/1-0-0', inner);

export const LOAD_TIME = '2026-03-10T12:00:01.000Z';

export function transformed(
  messages,
  { skipSchemas = [], maxColumns = 1000, layout = TableLayout.completed() } = {},
) {
  const rules = { layout, maxColumns, readSchema: schemaReader(skipSchemas) };
  const batch = transformEvents(
    messages.map((it) => Buffer.from(it)),
    rules,
    LOAD_TIME,
  );
  const text = batch.body.toString();
  return {
    text,
    count: batch.rows,
    newColumns: batch.newColumns,
    rows: text
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line)),
    bad: batch.bad.map(({ bad }) => JSON.parse(bad)),
  };
}
