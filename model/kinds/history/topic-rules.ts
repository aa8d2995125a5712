import type { ConfigProblem } from '../../config/problems.ts';
import { fieldOfColumn, OPERATION_COLUMN } from './columns.ts';
import type { HistoryColumn, HistoryTopic } from './config.ts';
import { actionOn, fieldOf, WILDCARD } from './fields.ts';

function whyRefused(topic: HistoryTopic, column: HistoryColumn): string | undefined {
  const field = fieldOfColumn(column);
  const action = actionOn(topic, field);
  if (topic.envelope && column.name.toLowerCase() === OPERATION_COLUMN.name)
    return "is the column of Debezium's operation; choose another name";
  if (action === 'exclude')
    return 'reads a field of excludeFields, and would stay empty; list the field in hashFields, or remove the column';
  if (action === 'hash' && column.type !== 'STRING' && column.type !== 'JSON')
    return `reads a field of hashFields, and ${column.type} cannot hold a hash; use a STRING column`;
  if (field.from === 'header' && field.path === WILDCARD && column.type !== 'JSON')
    return 'takes all headers; set its type to JSON';
  if (field.from === 'key' && field.path && !['json', 'registry'].includes(topic.keyFormat ?? ''))
    return 'reads a path of the key; set keyFormat to json or registry, or remove the path';
  return undefined;
}

function* envelopeProblems(topic: HistoryTopic): Generator<ConfigProblem> {
  if (topic.envelope) {
    const message = "does not apply to Debezium's events, whose time is source.ts_ms; remove it";
    if (topic.timeField !== 'timestamp') yield { path: ['timeField'], message };
    if (topic.timeFormat) yield { path: ['timeFormat'], message };
    return;
  }
  for (const key of ['columns', 'filter', 'excludeFields', 'hashFields'] as const) {
    for (const [at, entry] of topic[key]?.entries() ?? []) {
      if (fieldOf(entry).from !== 'envelope') continue;
      yield { path: [key, at, 'from'], message: 'needs an envelope; set envelope to debezium' };
    }
  }
}

/** The rules that span several keys of one topic. */
export function* topicProblems(topic: HistoryTopic): Generator<ConfigProblem> {
  const { columns, filter = [], keyFormat, timeField, tombstones } = topic;
  for (const [at, column] of columns.entries()) {
    const message = whyRefused(topic, column);
    if (message) yield { path: ['columns', at, 'name'], message };
  }
  yield* envelopeProblems(topic);
  for (const [at, { from, path }] of filter.entries()) {
    if (from !== 'key' || !path || keyFormat === 'json' || keyFormat === 'registry') continue;
    const message = 'is a path of the key; set keyFormat to json or registry, or remove the path';
    yield { path: ['filter', at, 'path'], message };
  }
  if (!topic.envelope && actionOn(topic, fieldOf(timeField))) {
    const key = actionOn(topic, fieldOf(timeField)) === 'hash' ? 'hashFields' : 'excludeFields';
    const message = `covers the event's time, ${timeField}; take it off the list, or set timeField to another field`;
    yield { path: [key], message, aboutKey: true };
  }
  if (tombstones === 'keep' && !columns.some(({ from }) => from === 'key')) {
    const message =
      'would give rows that do not say what was deleted; add a column such as { name: kafka_key, from: key }';
    yield { path: ['tombstones'], message };
  }
}
