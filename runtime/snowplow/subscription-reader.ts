import { SECOND_MS } from '../../model/time.ts';
import type { Clock } from '../core/clock.ts';
import type { ChannelStatus, PubSubMessage, Subscription } from './ports.ts';
import { batchLength, type MessageReader } from './reader.ts';

/** A subscription has no end, so a single run stops once it has been quiet for this long. */
const QUIET_MS = 5 * SECOND_MS;

/** The deliveries that no channel has taken yet. */
export class MessageQueue {
  readonly #subscription: Subscription;
  readonly #clock: Clock;
  #waiting: PubSubMessage[] = [];
  #lastDeliveryAt: number | undefined;
  #failure: { error: unknown } | undefined;

  constructor(subscription: Subscription, clock: Clock) {
    this.#subscription = subscription;
    this.#clock = clock;
  }

  get isEmpty(): boolean {
    return this.#waiting.length === 0;
  }

  get isQuiet(): boolean {
    return this.isEmpty && this.#clock.now() - (this.#lastDeliveryAt ?? Infinity) > QUIET_MS;
  }

  take(): PubSubMessage[] {
    const failure = this.#failure;
    if (failure) {
      // The next connection delivers these again.
      this.#waiting = [];
      this.#failure = undefined;
      this.#lastDeliveryAt = undefined;
      throw failure.error;
    }
    if (this.#lastDeliveryAt === undefined) this.#listen();
    return this.#waiting.splice(0, batchLength(this.#waiting.map(({ data }) => data.length)));
  }

  putBack(deliveries: readonly PubSubMessage[]): void {
    this.#waiting = [...deliveries, ...this.#waiting];
  }

  #listen(): void {
    this.#lastDeliveryAt = this.#clock.now();
    this.#subscription.listen(
      (delivery) => {
        this.#lastDeliveryAt = this.#clock.now();
        this.#waiting.push(delivery);
      },
      (error) => {
        this.#failure = { error };
      },
    );
  }
}

/** Reads a share of a subscription at least once: what a crash leaves unacknowledged comes again. */
export class SubscriptionReader implements MessageReader {
  readonly #queue: MessageQueue;
  readonly #id: string;
  readonly #handedOut = new Map<string, PubSubMessage[]>();
  #batches = 0;
  #errors = 0;

  /** `id` is unique to this reader, so that it never mistakes another writer's token for its own. */
  constructor(queue: MessageQueue, id: string) {
    this.#queue = queue;
    this.#id = id;
  }

  get isDrained(): boolean {
    return this.#queue.isQuiet;
  }

  async resume({ token, errors }: ChannelStatus): Promise<void> {
    const batches = [...this.#handedOut.values()];
    // After new errors everything is sent again, so that the writer sees and saves what is rejected.
    const committed =
      errors > this.#errors ? 0 : [...this.#handedOut.keys()].indexOf(token ?? '') + 1;
    for (const delivery of batches.slice(0, committed).flat()) delivery.ack();
    this.#queue.putBack(batches.slice(committed).flat());
    this.#handedOut.clear();
    this.#errors = errors;
  }

  async read() {
    const deliveries = this.#queue.take();
    if (deliveries.length === 0) return { batches: [], more: false };
    const token = `${this.#id}_${++this.#batches}`;
    this.#handedOut.set(token, deliveries);
    const batch = {
      token,
      label: token,
      messages: deliveries.map(({ data }) => data),
      time: deliveries.reduce((oldest, { time }) => Math.min(oldest, time), Infinity),
      acknowledge: ({ errors }: ChannelStatus) => {
        this.#errors = errors;
        this.#handedOut.delete(token);
        for (const delivery of deliveries) delivery.ack();
      },
    };
    return { batches: [batch], more: !this.#queue.isEmpty };
  }
}
