import type { LimitFunction } from 'p-limit';
import { LOG_LINES } from '../../model/log-lines.ts';
import { isoDate, isoTime, MINUTE_MS, SECOND_MS } from '../../model/time.ts';
import { type Fault, FirnError, faultOf } from '../core/errors.ts';
import type { TableLayout } from './layout.ts';
import type { Channel, ChannelStatus, SnowplowPorts } from './ports.ts';
import type { Feed, Parcel } from './reader.ts';
import { keepBadRows, keepRejected, rejection } from './set-aside.ts';
import type { Tally } from './state.ts';
import type { EventsTable } from './table.ts';
import { type Batch, type Rules, transform } from './transform.ts';

const BATCH_MS = SECOND_MS;
/** How often a quiet channel's token is looked at, which a restore of the table puts back. */
const IDLE_CHECK_MS = 5 * MINUTE_MS;
const COMMIT_TIMEOUT_MS = 3 * MINUTE_MS;

/** What the lanes of a loader share. */
export interface Road {
  readonly ports: SnowplowPorts;
  readonly table: EventsTable;
  readonly rules: Omit<Rules, 'layout'>;
  readonly tally: Tally;
  /** Bounds the fetches that are in memory at once. */
  readonly slots: LimitFunction;
  /** Whether so many bytes await their commit that no more may be read. */
  isCongested(): boolean;
  /** Throws unless this loader is still the one that should be loading. */
  checkAssignment(): Promise<void>;
  /** For what has happened and is over, such as a loss. */
  report(fault: Fault, line: string): void;
}

interface Sent extends Omit<Parcel, 'messages'>, Pick<Batch, 'body' | 'rows'> {
  readonly badRows: number;
  readonly sentAt: number;
}

/** Carries one feed into one channel. */
export class Lane {
  readonly name: string;
  /** Why the last session failed, until a later one gets somewhere. */
  fault: Fault | undefined;
  failures = 0;
  readonly #feed: Feed;
  readonly #road: Road;
  #sent: Sent[] = [];
  #committed: ChannelStatus = { token: undefined, errors: 0 };
  #readUntil: number | undefined;
  #askedAt = 0;

  constructor(name: string, feed: Feed, road: Road) {
    this.name = name;
    this.#feed = feed;
    this.#road = road;
  }

  get bytesInFlight(): number {
    return this.#sent.reduce((sum, { body }) => sum + body.length, 0);
  }

  /** The time up to which all is committed, once that is known. */
  get freshAt(): number | undefined {
    return this.#sent[0]?.time ?? this.#readUntil;
  }

  /** From opening the channel until the table changes or `stops`. Says whether all is read. */
  async session(stops: (isDrained: boolean) => boolean): Promise<boolean> {
    try {
      const isDrained = await this.#session(stops);
      this.#recover();
      return isDrained;
    } catch (error) {
      this.fault = faultOf(error);
      this.failures++;
      throw error;
    } finally {
      this.#readUntil = this.freshAt;
      this.#sent = [];
    }
  }

  async #session(stops: (isDrained: boolean) => boolean): Promise<boolean> {
    const { ports, table, slots } = this.#road;
    const { clock } = ports;
    const layout = await table.ready();
    await this.#road.checkAssignment();
    const channel = await ports.stream.open(this.name, layout);
    this.#committed = channel.opened;
    this.#askedAt = clock.now();
    await this.#feed.resume(
      channel.opened,
      (parcels, rejected) =>
        this.#keep(
          parcels.map((it) => ({ ...it, ...this.#transform(it, layout) })),
          rejected,
          channel.opened,
        ),
      await this.#openPredecessors(layout),
    );

    // Whether an open channel sees a new column is not documented, so it is opened again.
    let newColumns: readonly string[] = [];
    const reads = () =>
      newColumns.length === 0 && table.layout === layout && !stops(this.#feed.isDrained);
    if (!reads()) this.#readUntil = this.#feed.isDrained ? clock.now() : this.#readUntil;
    while (reads() || this.#sent.length > 0) {
      const began = clock.now();
      let more = false;
      if (reads()) {
        await slots(async () => {
          if (!this.#road.isCongested()) ({ more, newColumns } = await this.#send(channel, layout));
        });
      }
      await this.#settle(channel);
      const waits = reads() ? !more : this.#sent.length > 0;
      if (waits) await clock.sleep(Math.max(0, began + BATCH_MS - clock.now()));
    }
    if (newColumns.length > 0) await table.grow(newColumns, layout);
    return newColumns.length === 0 && this.#feed.isDrained;
  }

  /**
   * Opening them stops a worker that still runs under the old name. Each opens its own channel
   * first, so of two that start at once at most one goes on.
   */
  async #openPredecessors(layout: TableLayout): Promise<ChannelStatus[]> {
    const { stream } = this.#road.ports;
    const suffix = this.#feed.channelSuffix;
    if (suffix === undefined) return [];
    const names = (await stream.channels()).filter((it) => it !== this.name && it.endsWith(suffix));
    return Promise.all(names.map(async (name) => (await stream.open(name, layout)).opened));
  }

  #transform({ messages }: Parcel, layout: TableLayout): Batch {
    const { rules, ports } = this.#road;
    return transform(messages, { ...rules, layout }, isoTime(ports.clock.now()));
  }

  async #send(channel: Channel, layout: TableLayout) {
    const { ports } = this.#road;
    const readAt = ports.clock.now();
    const { parcels, more, isStalled } = await this.#feed.read();
    if (isStalled) return { more, newColumns: [] };
    for (const parcel of parcels) {
      const { messages, ...place } = parcel;
      this.#readUntil = parcel.time;
      const { body, rows, bad, newColumns } = this.#transform(parcel, layout);
      if (newColumns.length > 0) return { more, newColumns };
      // Bad rows first: once the token is committed, no one reads these messages again.
      await keepBadRows(ports, place, bad);
      if (rows > 0) await channel.append(body, parcel.token);
      this.#sent.push({ ...place, body, rows, badRows: bad.length, sentAt: ports.clock.now() });
    }
    if (!more) this.#readUntil = readAt;
    if (this.#sent.length === 0) this.#recover();
    return { more, newColumns: [] };
  }

  #recover(): void {
    this.fault = undefined;
    this.failures = 0;
  }

  async #keep(
    batches: readonly Pick<Sent, 'label' | 'time' | 'body'>[],
    rejected: number,
    { lastError }: ChannelStatus,
  ) {
    await keepRejected(this.#road.ports, batches);
    if (rejected <= 0) return;
    this.#road.tally.rejected += rejected;
    this.#road.tally.shortfallAt = this.#road.ports.clock.now();
    this.#road.report(rejection(rejected, this.name, lastError), LOG_LINES.rowsRejected);
  }

  /** Acknowledges the batches that are committed, and those after them that had no row. */
  async #settle(channel: Channel): Promise<void> {
    const { ports, tally } = this.#road;
    const asks =
      this.#sent.some(({ rows }) => rows > 0) || ports.clock.now() - this.#askedAt > IDLE_CHECK_MS;
    if (asks) this.#askedAt = ports.clock.now();
    const status = asks ? await channel.status() : this.#committed;
    let count = this.#sent.findIndex(({ token }) => token === status.token) + 1;
    if (count === 0 && status.token !== this.#committed.token) {
      const remedy = 'Firn goes on from its token; if this lasts, stop the other loader';
      throw new FirnError('unavailable', `another writer has taken ${this.name}`, remedy);
    }
    if (count > 0) {
      // The count may be ahead of the token, so the batches still in flight are kept too.
      const rejected = status.errors - this.#committed.errors;
      if (rejected > 0) await this.#keep(this.#sent, rejected, status);
      this.#committed = status;
    }
    while (this.#sent[count]?.rows === 0) count++;

    const now = ports.clock.now();
    for (const { rows, badRows, acknowledge } of this.#sent.splice(0, count)) {
      acknowledge(this.#committed);
      tally.days[isoDate(now)] = (tally.days[isoDate(now)] ?? 0) + rows;
      tally.batches += rows > 0 ? 1 : 0;
      tally.badRows += badRows;
      if (badRows > 0) tally.shortfallAt = now;
      this.#recover();
    }
    if (now - (this.#sent[0]?.sentAt ?? now) > COMMIT_TIMEOUT_MS) {
      const remedy = "Firn sends it again; if this lasts, check Snowflake's status page";
      throw new FirnError(
        'unavailable',
        `Snowflake has not committed a batch on ${this.name}`,
        remedy,
      );
    }
  }
}
