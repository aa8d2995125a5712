import {
  Admin,
  type ConnectionOptions,
  ConnectionPool,
  Consumer,
  FetchIsolationLevels,
  fetchV13,
  ListOffsetTimestamps,
} from '@platformatic/kafka';
import pRetry from 'p-retry';
import pTimeout from 'p-timeout';
import { SECOND_MS } from '../../../model/time.ts';
import { isKind } from '../../core/errors.ts';
import type { RetryPolicy } from '../../core/retry-policy.ts';
import type { Fetched, Partition, Topics } from '../../ports/topics.ts';
import { committedMessages } from './committed.ts';
import { kafkaError } from './errors.ts';

/** Before 3.8, a broker gives up a read from tiered storage when the fetch's own wait is over. */
const FETCH_WAIT_MS = 5 * SECOND_MS;
const FETCH_BYTES = 2 * 1024 ** 2;
const { READ_COMMITTED } = FetchIsolationLevels;

export interface KafkaOptions {
  readonly brokers: readonly string[];
  readonly group: string;
  readonly connection: () => Promise<ConnectionOptions>;
  readonly retryPolicy: RetryPolicy;
}

interface Clients {
  readonly consumer: Consumer;
  readonly admin: Admin;
  readonly pool: ConnectionPool;
}

/**
 * Reads partitions by offset and never joins the group, so there is no rebalance to wait for.
 * The client needs Kafka 3.5 or later.
 */
export class KafkaTopics implements Topics {
  readonly #options: KafkaOptions;
  /** When each broker's throttling ends. Until then it is silent, and a request would time out. */
  readonly #throttledUntil = new Map<string, number>();
  #clients: Promise<Clients> | undefined;

  constructor(options: KafkaOptions) {
    this.#options = options;
  }

  async #connect(): Promise<Clients> {
    const { brokers, group, connection } = this.#options;
    const security = await connection();
    const base = {
      ...security,
      clientId: group,
      bootstrapBrokers: [...brokers],
      retries: 0,
      autocreateTopics: false,
    };
    return {
      consumer: new Consumer({ ...base, groupId: group }),
      admin: new Admin(base),
      pool: new ConnectionPool(group, security),
    };
  }

  /** Each retry reconnects, and so finds the current partition leaders. */
  #call<T>(what: string, request: (clients: Clients) => Promise<T>): Promise<T> {
    const { requestMs, retries, firstRetryMs } = this.#options.retryPolicy;
    const once = async () => {
      this.#clients ??= this.#connect();
      const clients = this.#clients;
      try {
        return await pTimeout(request(await clients), { milliseconds: requestMs });
      } catch (error) {
        // Another failed call may have replaced these clients already.
        if (this.#clients === clients) await this.close();
        throw kafkaError(what, error);
      }
    };
    const shouldRetry = ({ error }: { error: Error }) => isKind(error, 'unavailable');
    return pRetry(once, { retries, minTimeout: firstRetryMs, shouldRetry });
  }

  partitions(topic: string): Promise<Partition[]> {
    return this.#call(`describing ${topic}`, async ({ consumer }) => {
      const metadata = await consumer.metadata({ topics: [topic], forceUpdate: true });
      const offsets = async (timestamp: bigint) =>
        (
          await consumer.listOffsets({ topics: [topic], timestamp, isolationLevel: READ_COMMITTED })
        ).get(topic) ?? [];
      const earliest = await offsets(ListOffsetTimestamps.EARLIEST);
      const topicId = metadata.topics.get(topic)?.id ?? '';
      return (await offsets(ListOffsetTimestamps.LATEST)).map((end, partition) => ({
        topic,
        topicId,
        partition,
        earliest: Number(earliest[partition]),
        end: Number(end),
      }));
    });
  }

  fetch({ topic, topicId, partition, end }: Partition, offset: number): Promise<Fetched> {
    return this.#call(
      `reading ${topic} partition ${partition} at ${offset}`,
      async ({ consumer, pool }) => {
        const { topics, brokers } = await consumer.metadata({ topics: [topic] });
        const leader = brokers.get(topics.get(topic)?.partitions[partition]?.leader ?? -1);
        if (!leader) throw new Error('the partition has no leader');
        const broker = `${leader.host}:${leader.port}`;
        const throttledMs = (this.#throttledUntil.get(broker) ?? 0) - Date.now();
        if (throttledMs > 0) return { messages: [], next: offset, throttledMs };
        const wanted = {
          partition,
          fetchOffset: BigInt(offset),
          currentLeaderEpoch: -1,
          lastFetchedEpoch: -1,
          partitionMaxBytes: FETCH_BYTES,
        };
        // Wait only if messages are known to exist. The 0 and -1 below ask for no fetch session.
        const [maxWaitMs, minBytes] = offset < end ? [FETCH_WAIT_MS, 1] : [0, 0];
        const { responses, throttleTimeMs } = await fetchV13.api.async(
          await pool.get(leader),
          maxWaitMs,
          minBytes,
          FETCH_BYTES,
          READ_COMMITTED,
          0,
          -1,
          [{ topicId, partitions: [wanted] }],
          [],
          '',
        );
        const fetched = responses[0]?.partitions[0];
        this.#throttledUntil.set(broker, Date.now() + throttleTimeMs);
        return {
          ...committedMessages(fetched?.records ?? [], fetched?.abortedTransactions ?? [], offset),
          throttledMs: throttleTimeMs,
        };
      },
    );
  }

  commit({ topic, partition }: Partition, offset: number): Promise<void> {
    const topics = [{ name: topic, partitionOffsets: [{ partition, offset: BigInt(offset) }] }];
    return this.#call('committing an offset', ({ admin }) =>
      admin.alterConsumerGroupOffsets({ groupId: this.#options.group, topics }),
    );
  }

  async close(): Promise<void> {
    const closing = this.#clients;
    this.#clients = undefined;
    const clients = Object.values((await closing?.catch(() => undefined)) ?? {});
    const closed = Promise.allSettled(clients.map((client) => client.close()));
    await pTimeout(closed, { milliseconds: this.#options.retryPolicy.requestMs, message: false });
  }
}
