import { fetchFurther } from '../topics/fetching.ts';
import { chainOf, type EventsFile } from './files.ts';
import type { KafkaEvent } from './messages/event.ts';
import type { HistoryPorts } from './ports.ts';

/** The messages at these offsets of a file's partition, as far as Kafka still has them. */
export async function fetchAgain(
  { topics, clock }: Pick<HistoryPorts, 'topics' | 'clock'>,
  { topic, chain }: EventsFile,
  offsets: readonly number[],
): Promise<KafkaEvent[]> {
  if (offsets.length === 0) return [];
  const source = (await topics.partitions(topic)).find((it) => chainOf(it) === chain);
  if (!source) return [];
  const wanted = new Set(offsets);
  const events: KafkaEvent[] = [];
  let readUntil = source.earliest;
  for (const offset of offsets) {
    if (offset < readUntil || offset >= source.end) continue;
    const { messages, next } = await fetchFurther(topics, clock, source, offset);
    for (const message of messages)
      if (wanted.has(message.offset))
        events.push({ ...message, topic, partition: source.partition });
    readUntil = next;
  }
  return events;
}
