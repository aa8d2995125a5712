import { MINUTE_MS, SECOND_MS } from '../../model/time.ts';
import type { Clock } from '../core/clock.ts';
import { FirnError } from '../core/errors.ts';
import type { Fetched, Message, Partition, Topics } from '../ports/topics.ts';

// A broker answers with nothing when the client is over its quota, or while it reads from tiered
// storage. So only the end offset shows that a partition has been read.

const RETRY_MS = 2 * SECOND_MS;
const SAMPLED_MESSAGES = 100;
/** How long a partition may send nothing. A quota pauses it for some ten seconds at a time. */
export const STALL_MS = 2 * MINUTE_MS;

/** How long to wait after a fetch that got no further. */
export const retryDelayMs = ({ throttledMs = 0 }: Fetched): number =>
  Math.max(throttledMs, RETRY_MS);

export const stalledPartitionError = (
  { topic, partition, end }: Partition,
  offset: number,
): FirnError =>
  new FirnError(
    'quota',
    `for ${STALL_MS / MINUTE_MS} minutes Kafka has sent nothing of ${topic} partition ${partition} from offset ${offset}, though it ends at ${end}`,
    "raise the consumer_byte_rate quota of Firn's client id, which is its group, or see whether the broker can read its tiered storage",
  );

/** Repeats a fetch below the partition's end until it advances, or throws once it has stalled. */
export async function fetchFurther(
  topics: Topics,
  clock: Clock,
  partition: Partition,
  offset: number,
): Promise<Fetched> {
  for (let waitedMs = 0; waitedMs < STALL_MS; ) {
    const fetched = await topics.fetch(partition, offset);
    if (fetched.next > offset) return fetched;
    const pauseMs = Math.min(retryDelayMs(fetched), STALL_MS);
    await clock.sleep(pauseMs);
    waitedMs += pauseMs;
  }
  throw stalledPartitionError(partition, offset);
}

/** The first messages from `offset` on. Empty only if the partition has none there. */
export async function firstMessages(
  topics: Topics,
  clock: Clock,
  partition: Partition,
  offset: number,
): Promise<Message[]> {
  for (let from = offset; from < partition.end; ) {
    const { messages, next } = await fetchFurther(topics, clock, partition, from);
    if (messages.length > 0) return messages;
    from = next;
  }
  return [];
}

/** About the last hundred messages of the first partition that has any, for `firn doctor`. */
export async function sampleMessages(topics: Topics, clock: Clock, partitions: Partition[]) {
  const source = partitions.find(({ earliest, end }) => end > earliest);
  if (!source) return undefined;
  const from = Math.max(source.earliest, source.end - SAMPLED_MESSAGES);
  return { source, messages: await firstMessages(topics, clock, source, from) };
}
