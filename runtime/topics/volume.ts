import type { Volume } from '../../model/cost/usage.ts';
import { DAY_MS, HOUR_MS } from '../../model/time.ts';
import type { Clock } from '../core/clock.ts';
import type { Topics } from '../ports/topics.ts';
import { firstMessages } from './fetching.ts';

/** Estimates a day's volume from the topics' message counts and their oldest messages. */
export async function topicVolume(
  topics: Topics,
  names: readonly string[],
  clock: Clock,
): Promise<Volume> {
  const volume = { rows: 0, bytes: 0 };
  try {
    for (const name of names) {
      for (const partition of await topics.partitions(name)) {
        const { earliest, end } = partition;
        const messages = await firstMessages(topics, clock, partition, earliest);
        const [oldest] = messages;
        if (!oldest) continue;
        const ageMs = oldest.time < 0 ? DAY_MS : Math.max(HOUR_MS, clock.now() - oldest.time);
        const rows = ((end - earliest) * DAY_MS) / ageMs;
        volume.rows += rows;
        volume.bytes +=
          (rows / messages.length) * messages.reduce((sum, it) => sum + (it.value?.length ?? 0), 0);
      }
    }
  } finally {
    await topics.close();
  }
  return volume;
}
