import { declaredColumns, fieldOfColumn, timeFieldOf } from '../../model/kinds/history/columns.ts';
import type { HistoryTopic } from '../../model/kinds/history/config.ts';
import { fieldName, fieldOf } from '../../model/kinds/history/fields.ts';
import { type Checklist, ensure } from '../core/checklist.ts';
import { sampleMessages } from '../topics/fetching.ts';
import { InvalidEvent } from './invalid-event.ts';
import type { EventParts, KafkaEvent } from './messages/event.ts';
import { fieldReader } from './messages/fields.ts';
import { NotLoaded } from './messages/reader.ts';
import type { HistoryPorts } from './ports.ts';
import { type ConverterContext, eventConverter, type PartsReader, partsReader } from './rows.ts';
import { SchemaDecoders } from './schemas/decoders.ts';
import { listApplier } from './shaping/field-lists.ts';

/** Undefined for an event that is a dead letter, which is counted separately. */
function unlessInvalid<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof InvalidEvent || error instanceof RangeError) return undefined;
    throw error;
  }
}

/** The filter is skipped, since a mistyped one would leave no event. */
async function readUnfiltered(
  read: PartsReader,
  event: KafkaEvent,
): Promise<EventParts | undefined> {
  try {
    return unlessInvalid(() => read(event, { isFiltered: false }));
  } catch (error) {
    if (!(error instanceof NotLoaded)) throw error;
    await error.load();
    return readUnfiltered(read, event);
  }
}

/** The fields that the config reads and no event has, and that are probably mistyped. */
function absentFields(topic: HistoryTopic, events: readonly EventParts[]): string[] {
  const compared = (topic.filter ?? []).filter(({ exists }) => exists === undefined).map(fieldOf);
  return [timeFieldOf(topic), ...declaredColumns(topic).map(fieldOfColumn), ...compared]
    .filter((field) => {
      const read = fieldReader(topic, field);
      return events.every((parts) => unlessInvalid(() => read(parts)) === null);
    })
    .map(fieldName);
}

/** The entries of the field lists that match nothing, so that the field may be stored in clear. */
function unmatchedEntries(topic: HistoryTopic, events: readonly EventParts[]): string[] {
  const { excludeFields = [], hashFields = [] } = topic;
  return [...excludeFields, ...hashFields]
    .filter((entry) => {
      let matches = 0;
      const apply = listApplier(topic, [entry], (value) => {
        matches++;
        return value;
      });
      events.forEach(apply);
      // A key or a header that no column reads is not stored at all.
      return matches === 0 && ['value', 'envelope'].includes(fieldOf(entry).from);
    })
    .map((entry) => fieldName(fieldOf(entry)));
}

function warnOfPaths(checks: Checklist, topic: HistoryTopic, all: readonly EventParts[]): void {
  const events = all.filter(({ value }) => value !== null);
  if (events.length === 0) return;
  const absent = absentFields(topic, events);
  if (absent.length > 0) {
    checks.warn(
      `paths of ${topic.table}`,
      `no recent event has ${absent.join(', ')}`,
      'correct timeField or filter now; a corrected column is filled by `firn reload`',
    );
  }
  const unmatched = unmatchedEntries(topic, events);
  if (unmatched.length > 0) {
    checks.warn(
      `field lists of ${topic.table}`,
      `no recent event has ${unmatched.join(', ')}`,
      'correct excludeFields or hashFields now: what the archive has stored stays there',
    );
  }
}

/** Converts the topic's recent messages, and stores nothing. */
export async function checkTopic(checks: Checklist, topic: HistoryTopic, ports: HistoryPorts) {
  const partitions = await ports.topics.partitions(topic.topic);
  const sample = await sampleMessages(ports.topics, ports.clock, partitions);
  if (!sample) return `${partitions.length} partitions, all empty`;
  const events = sample.messages.map((it): KafkaEvent => ({ ...sample.source, ...it }));
  const context: ConverterContext = {
    decoders: ports.registry && new SchemaDecoders(ports.registry),
    hashKey: topic.hashFields?.length ? await ports.hashKey() : undefined,
  };
  const convert = eventConverter(topic, context);
  const read = partsReader(topic, context);
  const parts: EventParts[] = [];
  const counts = { rows: 0, filtered: 0 };
  const reasons: string[] = [];
  for (const event of events) {
    const result = await convert(event);
    if ('line' in result) counts.rows++;
    else if ('reason' in result) reasons.push(result.reason);
    else if (result.skipped === 'filtered') counts.filtered++;
    const unshaped = await readUnfiltered(read, event);
    if (unshaped) parts.push(unshaped);
  }
  const total = counts.rows + reasons.length;
  ensure(
    reasons.length * 2 <= total,
    `${reasons.length} of ${total} recent events would be dead letters: ${reasons[0]}`,
    'correct the schema or the setting that this names, or else timeField or columns',
  );
  warnOfPaths(checks, topic, parts);
  const filtered = counts.filtered > 0 ? `, and ${counts.filtered} more are filtered out` : '';
  return `${partitions.length} partitions; ${counts.rows} of ${total} recent events fit the table${filtered}`;
}
