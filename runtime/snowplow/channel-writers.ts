import { channelSuffix, snowplowNames, topicOf } from '../../model/kinds/snowplow/settings.ts';
import { LOG_LINES } from '../../model/log-lines.ts';
import { type Fault, faultOf } from '../core/errors.ts';
import type { Partition, Topics } from '../ports/topics.ts';
import { ChannelWriter, type LoaderContext } from './channel-writer.ts';
import { PartitionReader } from './partition-reader.ts';
import type { Subscription } from './ports.ts';
import { recordStartOffsets } from './starts.ts';
import { MessageQueue, SubscriptionReader } from './subscription-reader.ts';

/** A channel takes 1 MB a second, compressed: together more than one core can transform. */
const SUBSCRIPTION_CHANNELS = 4;

/** The channel writers that a source needs. */
export interface ChannelWriters {
  /** The writers needed now. A channel keeps the same writer for as long as it is needed. */
  current(): Promise<ChannelWriter[]>;
  /** Commits the loader's progress to the source, for monitoring only. */
  publishProgress?(): Promise<void>;
  /** Offsets that the source has and the table lacks, if it has offsets. */
  behind?(): number;
  close(): Promise<void>;
}

const truncation = ({ topic, partition, end }: Partition, next: number): Fault => ({
  message: `${topic} partition ${partition} ends at ${end}, and is loaded up to ${next}; messages between are passed over`,
  remedy: 'the topic has lost messages; send those offsets again, once it has grown past them',
});

const partitionName = ({ topicId, partition }: Partition): string => `${topicId}_${partition}`;

function partitionWriters(topics: Topics, context: LoaderContext): ChannelWriters {
  const { settings, progress, problems, ports } = context;
  const names = snowplowNames(settings);
  const writers = new Map<string, ChannelWriter>();
  const published = new Map<string, number>();
  let partitions = new Map<string, Partition>();
  let recordedTopicId: string | undefined;

  function writerOf(channel: string, first: Partition): ChannelWriter {
    const reader = new PartitionReader({
      topics,
      channel,
      progress,
      ports,
      channelSuffix: channelSuffix(partitionName(first)),
      partition: () => partitions.get(channel) ?? first,
      onLoss: (fault) => problems.report(fault, LOG_LINES.failed),
    });
    return new ChannelWriter(channel, reader, context);
  }

  async function recordStarts(described: readonly Partition[]): Promise<void> {
    const topicId = described[0]?.topicId;
    if (topicId === undefined || topicId === recordedTopicId) return;
    const channelOf = (partition: Partition) => names.channel(partitionName(partition));
    const isFirstRun = Object.keys({ ...progress.positions, ...progress.starts }).length === 0;
    const proposed = described.flatMap((it) => {
      const start = isFirstRun ? it.end : progress.starts[channelOf(it)];
      return start === undefined ? [] : [[it.partition, start]];
    });
    const offsets = Object.fromEntries(proposed);
    const starts = await recordStartOffsets(settings, ports.stateBucket, topicId, offsets);
    for (const it of described) {
      const start = starts[it.partition];
      if (start !== undefined) progress.starts[channelOf(it)] = start;
    }
    recordedTopicId = topicId;
  }

  return {
    async current() {
      const before = { ...progress.positions };
      const described = await topics.partitions(topicOf(settings));
      partitions = new Map(described.map((it) => [names.channel(partitionName(it)), it]));
      if (settings.kafka?.start === 'latest') await recordStarts(described);
      for (const [channel, partition] of partitions) {
        if (!writers.has(channel)) writers.set(channel, writerOf(channel, partition));
        const next = before[channel]?.next ?? 0;
        if (next > partition.end) problems.report(truncation(partition, next), LOG_LINES.failed);
      }
      return [...partitions.keys()].flatMap((channel) => writers.get(channel) ?? []);
    },
    async publishProgress() {
      for (const [channel, partition] of partitions) {
        const next = progress.positions[channel]?.next;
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
        const next = progress.positions[channel]?.next ?? progress.starts[channel] ?? earliest;
        return sum + Math.max(0, end - next);
      }, 0),
    close: () => topics.close(),
  };
}

function subscriptionWriters(subscription: Subscription, context: LoaderContext): ChannelWriters {
  const { settings, ports } = context;
  const queue = new MessageQueue(subscription, ports.clock);
  const writers = Array.from({ length: SUBSCRIPTION_CHANNELS }, (_, at) => {
    const reader = new SubscriptionReader(queue, ports.newId());
    return new ChannelWriter(snowplowNames(settings).channel(`pubsub_${at}`), reader, context);
  });
  // Pub/Sub already knows the progress from the acknowledgements.
  return { current: async () => writers, close: () => subscription.close() };
}

export function channelWritersOf(context: LoaderContext): ChannelWriters {
  const { source } = context.ports;
  return 'topics' in source
    ? partitionWriters(source.topics, context)
    : subscriptionWriters(source.subscription, context);
}
