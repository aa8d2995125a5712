import { DAY_MS } from '../../model/time.ts';
import type { Fault } from '../core/errors.ts';
import type { Fetched, Partition, Topics } from '../ports/topics.ts';
import { fetchFurther, STALL_MS, stalledPartitionError } from '../topics/fetching.ts';
import type { ChannelStatus, SnowplowPorts } from './ports.ts';
import {
  BATCH_BYTES,
  batchLength,
  type MessageBatch,
  type MessageReader,
  type OnRejected,
} from './reader.ts';
import type { LoaderProgress, Position } from './state.ts';
import { parseToken, printToken } from './token.ts';

/** Snowflake deletes a channel that has been idle for 30 days. */
const IDLE_CHANNEL_EXPIRY_MS = 29 * DAY_MS;

export interface PartitionReaderOptions {
  readonly topics: Topics;
  readonly channel: string;
  readonly channelSuffix: string;
  /** The partition as the last heartbeat described it. */
  readonly partition: () => Partition;
  readonly progress: LoaderProgress;
  readonly onLoss: (fault: Fault) => void;
  readonly ports: Pick<SnowplowPorts, 'clock' | 'log' | 'stream'>;
}

/** Reads one partition exactly once: only the table's tokens decide where to resume. */
export class PartitionReader implements MessageReader {
  readonly channelSuffix: string;
  readonly #options: PartitionReaderOptions;
  #next = 0;
  #isDrained = false;
  #stalledSince: number | undefined;

  constructor(options: PartitionReaderOptions) {
    this.#options = options;
    this.channelSuffix = options.channelSuffix;
  }

  get isDrained(): boolean {
    return this.#isDrained;
  }

  get #position(): Position | undefined {
    return this.#options.progress.positions[this.#options.channel];
  }

  /** `tokenNext` is the offset in the furthest token that is committed. */
  #moveTo(next: number, errors: number, tokenNext: number | undefined): void {
    const { progress, channel, ports } = this.#options;
    const previous = this.#position?.committed;
    const committed =
      tokenNext === undefined || tokenNext === previous?.next
        ? previous
        : { next: tokenNext, at: ports.clock.now() };
    progress.positions[channel] = { next, errors, ...(tokenNext !== undefined && { committed }) };
  }

  /** The stored position, unless the table was restored to an earlier one. */
  #trustedPosition(tokenNext: number | undefined): Position | undefined {
    const { ports, onLoss } = this.#options;
    const { topic, partition } = this.#options.partition();
    const stored = this.#position;
    if (!stored?.committed || stored.committed.next <= (tokenNext ?? -1)) return stored;
    if (tokenNext !== undefined || ports.stream.keepsTokens) {
      const message = 'the table has gone back, as after a restore; loading again from its token';
      ports.log.warn({ topic, partition, offset: tokenNext }, message);
      return undefined;
    }
    if (ports.clock.now() - stored.committed.at < IDLE_CHANNEL_EXPIRY_MS) {
      onLoss({
        message: `the table has no token for ${topic} partition ${partition}, which was loaded up to offset ${stored.next}; Firn goes on from there`,
        remedy: 'if the table was restored or replaced, see "After a restore" in docs/runbook.md',
      });
    }
    return stored;
  }

  /** Rereads and saves the batches from `checked` to `until`, if rows were rejected since then. */
  async #saveRejectedSince(
    checked: Position | undefined,
    errors: number,
    until: number,
    onRejected: OnRejected,
  ) {
    const { topics, ports } = this.#options;
    if (!(checked && errors > checked.errors)) return;
    const partition = this.#options.partition();
    let rejected = errors - checked.errors;
    let from = Math.max(checked.next, partition.earliest);
    do {
      const fetched =
        from < until
          ? await fetchFurther(topics, ports.clock, { ...partition, end: until }, from)
          : { messages: [], next: from };
      await onRejected(this.#batchesOf(fetched, from, until), rejected);
      rejected = 0;
      from = fetched.next;
    } while (from < until);
  }

  async resume(
    { token, errors }: ChannelStatus,
    onRejected: OnRejected,
    predecessors: readonly ChannelStatus[],
  ): Promise<void> {
    const { progress, channel, ports, onLoss } = this.#options;
    const { topic, partition, earliest, end } = this.#options.partition();
    const ownToken = parseToken(token);
    const inherited = predecessors.flatMap((status) => {
      const parsed = parseToken(status.token);
      return parsed && parsed.next > (ownToken?.next ?? -1)
        ? [{ ...parsed, errors: status.errors }]
        : [];
    });
    const committed = inherited.toSorted((a, b) => a.next - b.next).at(-1) ?? ownToken;
    const stored = this.#trustedPosition(committed?.next);
    const start = progress.starts[channel] ?? earliest;
    const next = committed || stored ? Math.max(committed?.next ?? 0, stored?.next ?? 0) : start;
    if (!committed && next > Math.max(start, earliest)) {
      ports.log.warn(
        { topic, partition, offset: next },
        'the channel has no token; going on from the last heartbeat',
      );
    }

    const checked =
      ownToken && stored && stored.next >= ownToken.checked.next ? stored : ownToken?.checked;
    await this.#saveRejectedSince(
      checked,
      errors,
      Math.max(ownToken?.next ?? 0, stored?.next ?? 0),
      onRejected,
    );
    for (const other of inherited.filter((it) => it.next > (stored?.next ?? -1))) {
      await this.#saveRejectedSince(other.checked, other.errors, other.next, onRejected);
    }

    if (next < earliest) {
      progress.lost += earliest - next;
      progress.shortfallAt = ports.clock.now();
      onLoss({
        message: `offsets ${next} to ${earliest - 1} of ${topic} partition ${partition} were deleted before they were read`,
        remedy: "produce those events again if you have them, and raise the topic's retention",
      });
    }
    this.#next = Math.max(next, earliest);
    this.#isDrained = this.#next >= end;
    this.#stalledSince = undefined;
    this.#moveTo(this.#next, errors, committed?.next);
  }

  #batchesOf(fetched: Fetched, from: number, until = Infinity): MessageBatch[] {
    const { channel, ports } = this.#options;
    const next = Math.min(fetched.next, until);
    const rest = fetched.messages.filter(({ offset, value }) => offset < until && value !== null);
    const checked = this.#position ?? { next: from, errors: 0 };
    const batches: MessageBatch[] = [];
    for (let first = from; first < next; ) {
      const batched = rest.splice(0, batchLength(rest.map(({ value }) => value?.length ?? 0)));
      const end = rest[0]?.offset ?? next;
      const time = batched[0]?.time ?? -1;
      batches.push({
        messages: batched.flatMap(({ value }) => value ?? []),
        label: `${channel}_${first}_${end}`,
        time: time < 0 ? ports.clock.now() : time,
        token: printToken(end, checked),
        acknowledge: this.#acknowledger(end),
      });
      first = end;
    }
    return batches;
  }

  /** A method of its own, so that the closure of a batch in flight does not retain its fetch. */
  #acknowledger(end: number) {
    return ({ token, errors }: ChannelStatus) => {
      const offsets = [parseToken(token)?.next, this.#position?.committed?.next];
      const committed = offsets.filter((offset) => offset !== undefined);
      this.#moveTo(end, errors, committed.length > 0 ? Math.max(...committed) : undefined);
    };
  }

  async read() {
    const { topics, ports } = this.#options;
    const partition = this.#options.partition();
    const from = this.#next;
    const fetched = await topics.fetch(partition, from);
    // `end` dates from the last heartbeat, so a throttled fetch at the end proves nothing either.
    if (fetched.next <= from && (from < partition.end || fetched.throttledMs)) {
      const now = ports.clock.now();
      this.#stalledSince = from < partition.end ? (this.#stalledSince ?? now) : undefined;
      if (now - (this.#stalledSince ?? now) > STALL_MS)
        throw stalledPartitionError(partition, from);
      return { batches: [], more: false, isStalled: true };
    }
    this.#stalledSince = undefined;
    this.#next = fetched.next;
    this.#isDrained = fetched.next >= this.#options.partition().end;
    const batches = this.#batchesOf(fetched, from);
    const bytes = fetched.messages.reduce((sum, { value }) => sum + (value?.length ?? 0), 0);
    return { batches, more: batches.length > 0 && (!this.#isDrained || bytes >= BATCH_BYTES / 2) };
  }
}
