import type { Broker, ClusterMetadata, ConnectionPool, Consumer } from '@platformatic/kafka';
import type { Fetched, Partition } from '../../ports/topics.ts';
import { committedMessages } from './committed.ts';
import { requestFetch } from './fetch-request.ts';
import { recordBatches } from './record-batches.ts';

const leaderIn = (metadata: ClusterMetadata | undefined, { topic, partition }: Partition) =>
  metadata?.brokers.get(metadata.topics.get(topic)?.partitions[partition]?.leader ?? -1);

/**
 * Fetches from each partition's leader, on connections that carry nothing else. Once connected it
 * awaits nothing before it sends, so the broker works while the caller converts the last reply.
 */
export class Fetcher {
  readonly #consumer: Consumer;
  readonly #pool: ConnectionPool;
  readonly #throttledUntil: Map<string, number>;
  /** The last fetch in each broker's line. */
  readonly #last = new Map<string, Promise<Fetched>>();

  /** `throttledUntil` says when each broker's throttling ends, and outlives a connection. */
  constructor(consumer: Consumer, pool: ConnectionPool, throttledUntil: Map<string, number>) {
    this.#consumer = consumer;
    this.#pool = pool;
    this.#throttledUntil = throttledUntil;
  }

  async fetch(partition: Partition, offset: number): Promise<Fetched> {
    // A broker that no longer leads says so, and the retry asks anew.
    const leader =
      leaderIn(this.#consumer.currentMetadata, partition) ??
      leaderIn(
        await this.#consumer.metadata({ topics: [partition.topic], forceUpdate: true }),
        partition,
      );
    if (!leader) throw new Error('the partition has no leader');
    const address = `${leader.host}:${leader.port}`;
    // A broker answers one request at a time, and one sent behind a throttled reply could time out.
    const send = () => this.#send(leader, address, partition, offset);
    const fetched = this.#last.get(address)?.then(send, send) ?? send();
    this.#last.set(address, fetched);
    try {
      return await fetched;
    } finally {
      if (this.#last.get(address) === fetched) this.#last.delete(address);
    }
  }

  async #send(leader: Broker, address: string, partition: Partition, offset: number) {
    const waitMs = (this.#throttledUntil.get(address) ?? 0) - Date.now();
    if (waitMs > 0) return { messages: [], next: offset, throttledMs: waitMs };
    const open = this.#pool.getEstablishedConnection(leader);
    const connection = open?.isConnected() ? open : await this.#pool.get(leader);
    const { throttledMs, aborted, records } = await requestFetch(connection, partition, offset);
    this.#throttledUntil.set(address, Date.now() + throttledMs);
    return { ...committedMessages(recordBatches(records), aborted, offset), throttledMs };
  }
}
