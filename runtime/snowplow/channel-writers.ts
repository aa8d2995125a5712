import {
  channelSuffix,
  type Snowplow,
  snowplowNames,
  topicOf,
} from '../../model/kinds/snowplow/settings.ts';
import { LOG_LINES } from '../../model/log-lines.ts';
import { type Fault, faultOf } from '../core/errors.ts';
import type { Partition, Topics } from '../ports/topics.ts';
import { Lane, type Road } from './channel-writer.ts';
import { PartitionFeed } from './partition-reader.ts';
import type { Subscription } from './ports.ts';
import { agreeOnStarts } from './starts.ts';
import { Inbox, SubscriptionFeed } from './subscription-reader.ts';

/** A channel takes 1 MB a second, compressed: together more than one core can transform. */
const SUBSCRIPTION_CHANNELS = 4;

/** Which lanes a source needs. */
export interface Lanes {
  /** Each lane is the same object for as long as it is needed. */
  current(): Promise<Lane[]>;
  /** Tells those who watch the source's own figures how far the loader is. */
  publishProgress(): Promise<void>;
  /** Offsets that the source has and the table lacks, if it has offsets. */
  behind(): number | undefined;
  close(): Promise<void>;
}

const truncation = ({ topic, partition, end }: Partition, next: number): Fault => ({
  message: `${topic} partition ${partition} ends at ${end}, and is loaded up to ${next}; messages between are passed over`,
  remedy: 'the topic has lost messages; send those offsets again, once it has grown past them',
});

const laneName = ({ topicId, partition }: Partition): string => `${topicId}_${partition}`;

function partitionLanes(settings: Snowplow, topics: Topics, road: Road): Lanes {
  const { tally, ports } = road;
  const names = snowplowNames(settings);
  const lanes = new Map<string, Lane>();
  const published = new Map<string, number>();
  let partitions = new Map<string, Partition>();
  let settledTopicId: string | undefined;

  function laneOf(channel: string, first: Partition): Lane {
    const feed = new PartitionFeed({
      topics,
      channel,
      tally,
      ports,
      channelSuffix: channelSuffix(laneName(first)),
      partition: () => partitions.get(channel) ?? first,
      onLoss: (fault) => road.report(fault, LOG_LINES.failed),
    });
    return new Lane(channel, feed, road);
  }

  async function settleStarts(found: readonly Partition[]): Promise<void> {
    const topicId = found[0]?.topicId;
    if (topicId === undefined || topicId === settledTopicId) return;
    const channelOf = (partition: Partition) => names.channel(laneName(partition));
    const isFirstRun = Object.keys({ ...tally.positions, ...tally.starts }).length === 0;
    const proposed = found.flatMap((it) => {
      const start = isFirstRun ? it.end : tally.starts[channelOf(it)];
      return start === undefined ? [] : [[it.partition, start]];
    });
    const starts = await agreeOnStarts(
      settings,
      ports.stateBucket,
      topicId,
      Object.fromEntries(proposed),
    );
    for (const it of found) {
      const start = starts[it.partition];
      if (start !== undefined) tally.starts[channelOf(it)] = start;
    }
    settledTopicId = topicId;
  }

  return {
    async current() {
      const before = { ...tally.positions };
      const found = await topics.partitions(topicOf(settings));
      partitions = new Map(found.map((it) => [names.channel(laneName(it)), it]));
      if (settings.kafka?.start === 'latest') await settleStarts(found);
      for (const [channel, partition] of partitions) {
        if (!lanes.has(channel)) lanes.set(channel, laneOf(channel, partition));
        const next = before[channel]?.next ?? 0;
        if (next > partition.end) road.report(truncation(partition, next), LOG_LINES.failed);
      }
      return [...partitions.keys()].flatMap((channel) => lanes.get(channel) ?? []);
    },
    async publishProgress() {
      for (const [channel, partition] of partitions) {
        const next = tally.positions[channel]?.next;
        if (next === undefined || next === published.get(channel)) continue;
        published.set(channel, next);
        try {
          await topics.commit(partition, next);
        } catch (error) {
          return ports.log.warn({ ...faultOf(error) }, 'offset not committed');
        }
      }
    },
    behind: () =>
      [...partitions].reduce((sum, [channel, { earliest, end }]) => {
        const next = tally.positions[channel]?.next ?? tally.starts[channel] ?? earliest;
        return sum + Math.max(0, end - next);
      }, 0),
    close: () => topics.close(),
  };
}

function subscriptionLanes(settings: Snowplow, subscription: Subscription, road: Road): Lanes {
  const inbox = new Inbox(subscription, road.ports.clock);
  const lanes = Array.from({ length: SUBSCRIPTION_CHANNELS }, (_, at) => {
    const feed = new SubscriptionFeed(inbox, road.ports.newId());
    return new Lane(snowplowNames(settings).channel(`pubsub_${at}`), feed, road);
  });
  return {
    current: async () => lanes,
    // Acknowledging has done that.
    publishProgress: async () => undefined,
    behind: () => undefined,
    close: () => subscription.close(),
  };
}

export function lanesOf(settings: Snowplow, road: Road): Lanes {
  const { source } = road.ports;
  return 'topics' in source
    ? partitionLanes(settings, source.topics, road)
    : subscriptionLanes(settings, source.subscription, road);
}
