import type { ConfigProblem } from '../../config/problems.ts';
import { fieldOfColumn, OPERATION_COLUMN, timeFieldOf } from './columns.ts';
import type { HistoryColumn, HistoryTopic } from './config.ts';
import { actionOn, type Field, fieldOf, hasFieldLists, WILDCARD } from './fields.ts';

function whyRefused(topic: HistoryTopic, column: HistoryColumn): string | undefined {
  const field = fieldOfColumn(column);
  if (topic.envelope && column.name.toLowerCase() === OPERATION_COLUMN.name)
    return "is the column of Debezium's operation; choose another name";
  if (field.from === 'header' && field.path === WILDCARD && column.type !== 'JSON')
    return 'takes all headers; set its type to JSON';
  if (field.from === 'key' && field.path && !['json', 'registry'].includes(topic.keyFormat ?? ''))
    return 'reads a path of the key; set keyFormat to json or registry, or remove the path';
  // Read as text, a key that is a record would keep the fields that the lists name.
  const mayBeRecord = column.type === 'JSON' || topic.envelope || hasFieldLists(topic);
  if (field.from === 'key' && mayBeRecord && !topic.keyFormat)
    return 'reads the key; say how that is written, with keyFormat: text, json or registry';
  return undefined;
}

/** An entry that can match nothing would let its field be stored in clear. */
function whyUnmatched({ envelope }: HistoryTopic, { from, path = '' }: Field): string | undefined {
  if (/[[\]]|^\$\./.test(path))
    return 'is JSONPath; write only the keys, such as items.email, which also looks into a list';
  if (path.includes(',')) return 'has a comma; list each field by itself, as in [a.b, c]';
  if (envelope && from === 'value' && /^(?:before|after)\./i.test(path))
    return `starts in the envelope; write ${path.replace(/^\w+\./, '')}, which applies to both rows`;
  return undefined;
}

function* listProblems(topic: HistoryTopic): Generator<ConfigProblem> {
  const time = timeFieldOf(topic);
  for (const key of ['excludeFields', 'hashFields'] as const) {
    for (const [at, entry] of topic[key]?.entries() ?? []) {
      const message = actionOn({ excludeFields: [entry] }, time)
        ? `covers the event's time, ${time.path}; take it off the list${topic.envelope ? '' : ', or set timeField to another field'}`
        : whyUnmatched(topic, fieldOf(entry));
      if (message) yield { path: [key, at], message };
    }
  }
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
  const { columns, filter = [], keyFormat, tombstones } = topic;
  for (const [at, column] of columns.entries()) {
    const message = whyRefused(topic, column);
    if (message) yield { path: ['columns', at, 'name'], message };
  }
  yield* envelopeProblems(topic);
  for (const [at, { from, path }] of filter.entries()) {
    if (path?.split('.').includes(WILDCARD))
      yield { path: ['filter', at, 'path'], message: 'has a *; name one field to compare' };
    if (from !== 'key' || !path || keyFormat === 'json' || keyFormat === 'registry') continue;
    const message = 'is a path of the key; set keyFormat to json or registry, or remove the path';
    yield { path: ['filter', at, 'path'], message };
  }
  yield* listProblems(topic);
  if (tombstones === 'keep' && !columns.some(({ from }) => from === 'key')) {
    const message =
      'would give rows that do not say what was deleted; add a column such as { name: kafka_key, from: key }';
    yield { path: ['tombstones'], message };
  }
}
