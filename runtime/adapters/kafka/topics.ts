import { setMaxListeners } from 'node:events';
import {
  Admin,
  type ConnectionOptions,
  ConnectionPool,
  Consumer,
  FetchIsolationLevels,
  ListOffsetTimestamps,
} from '@platformatic/kafka';
import pRetry from 'p-retry';
import pTimeout from 'p-timeout';
import { isKind } from '../../core/errors.ts';
import type { RetryPolicy } from '../../core/retry-policy.ts';
import type { Fetched, Partition, Topics } from '../../ports/topics.ts';
import { checkBrokerVersion } from './broker-version.ts';
import { kafkaError } from './errors.ts';
import { Fetcher } from './fetcher.ts';
import { withTimeLimit } from './time-limit.ts';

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
  readonly fetcher: Fetcher;
}

/** One set of clients, and how many calls are using it. */
interface Session {
  readonly ready: Promise<Clients>;
  clients?: Clients;
  calls: number;
}

/**
 * Reads partitions by offset and never joins the group, so there is no rebalance to wait for.
 * Any number of calls may be in flight.
 */
export class KafkaTopics implements Topics {
  readonly #options: KafkaOptions;
  /** When each broker's throttling ends. Until then it is silent, and a request would time out. */
  readonly #throttledUntil = new Map<string, number>();
  /** The session that new calls use. One that has failed stays open until its last call ends. */
  #current: Session | undefined;
  readonly #open = new Set<Session>();
  #isVersionChecked = false;
  #closing = new AbortController();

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
    const consumer = new Consumer({ ...base, groupId: group });
    const pool = new ConnectionPool(group, security);
    const fetcher = new Fetcher(consumer, pool, this.#throttledUntil);
    return { consumer, admin: new Admin(base), pool, fetcher };
  }

  async #disconnect(session: Session): Promise<void> {
    if (!this.#open.delete(session)) return;
    const closed = session.ready.then(
      ({ consumer, admin, pool }) =>
        Promise.allSettled([consumer.close(), admin.close(), pool.close()]),
      // The calls that waited for these clients have reported why there are none.
      () => undefined,
    );
    await pTimeout(closed, { milliseconds: this.#options.retryPolicy.requestMs, message: false });
  }

  async #attempt<T>(request: (clients: Clients) => Promise<T>, signal: AbortSignal): Promise<T> {
    this.#current ??= { ready: this.#connect(), calls: 0 };
    const session = this.#current;
    this.#open.add(session);
    session.calls++;
    try {
      session.clients ??= await session.ready;
      signal.throwIfAborted();
      const { requestMs } = this.#options.retryPolicy;
      return await withTimeLimit(request(session.clients), requestMs, signal);
    } catch (error) {
      if (this.#current === session) this.#current = undefined;
      throw error;
    } finally {
      if (--session.calls === 0 && this.#current !== session) await this.#disconnect(session);
    }
  }

  /** Each retry reconnects, and so finds the current partition leaders. */
  #call<T>(what: string, request: (clients: Clients) => Promise<T>): Promise<T> {
    const { retries, firstRetryMs } = this.#options.retryPolicy;
    const { signal } = this.#closing;
    setMaxListeners(0, signal);
    const explain = (error: unknown) => Promise.reject(kafkaError(what, error));
    const shouldRetry = ({ error }: { error: Error }) => isKind(error, 'unavailable');
    const once = () => this.#attempt(request, signal).catch(explain);
    return pRetry(once, { retries, minTimeout: firstRetryMs, shouldRetry, signal }).catch(explain);
  }

  partitions(topic: string): Promise<Partition[]> {
    return this.#call(`describing ${topic}`, async ({ consumer }) => {
      if (!this.#isVersionChecked) await checkBrokerVersion(consumer);
      this.#isVersionChecked = true;
      const metadata = await consumer.metadata({ topics: [topic], forceUpdate: true });
      const offsets = async (timestamp: bigint) =>
        (
          await consumer.listOffsets({ topics: [topic], timestamp, isolationLevel: READ_COMMITTED })
        ).get(topic) ?? [];
      // A broker answers in order, so no partition's earliest offset is past its end.
      const [earliest, ends] = await Promise.all([
        offsets(ListOffsetTimestamps.EARLIEST),
        offsets(ListOffsetTimestamps.LATEST),
      ]);
      const topicId = metadata.topics.get(topic)?.id ?? '';
      return ends.map((end, partition) => ({
        topic,
        topicId,
        partition,
        earliest: Number(earliest[partition]),
        end: Number(end),
      }));
    });
  }

  fetch(partition: Partition, offset: number): Promise<Fetched> {
    return this.#call(
      `reading ${partition.topic} partition ${partition.partition} at ${offset}`,
      ({ fetcher }) => fetcher.fetch(partition, offset),
    );
  }

  commit({ topic, partition }: Partition, offset: number): Promise<void> {
    const topics = [{ name: topic, partitionOffsets: [{ partition, offset: BigInt(offset) }] }];
    return this.#call('committing an offset', ({ admin }) =>
      admin.alterConsumerGroupOffsets({ groupId: this.#options.group, topics }),
    );
  }

  /** Calls in flight fail, and are not retried. A later call connects again. */
  async close(): Promise<void> {
    this.#closing.abort(new Error('the client was closed'));
    this.#closing = new AbortController();
    this.#current = undefined;
    await Promise.all([...this.#open].map((session) => this.#disconnect(session)));
  }
}
