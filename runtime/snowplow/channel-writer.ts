import type { Snowplow } from '../../model/kinds/snowplow/settings.ts';
import { LOG_LINES } from '../../model/log-lines.ts';
import { isoDate, isoTime, MINUTE_MS, SECOND_MS } from '../../model/time.ts';
import { type Fault, FirnError, faultOf } from '../core/errors.ts';
import { rejectedRowsFault, writeBadRows, writeRejectedBatches } from './bad-row-files.ts';
import type { WithSlot } from './batch-slots.ts';
import { keptCopy } from './kept-rows.ts';
import type { TableLayout } from './layout.ts';
import type { Channel, ChannelStatus, KeptRows, SnowplowPorts } from './ports.ts';
import type { ChannelFence } from './privacy/channel-fence.ts';
import type { PrivacyRules } from './privacy/rules.ts';
import type { ProblemLog } from './problem-log.ts';
import type { MessageBatch, MessageReader, OnRejected } from './reader.ts';
import type { RowBuffer } from './row-buffer.ts';
import type { LoaderProgress } from './state.ts';
import type { EventsTable } from './table.ts';
import { type TransformOptions, transformEvents } from './transform.ts';

const BATCH_MS = SECOND_MS;
/** How often a session that is ending asks for its last commits, since nothing is read meanwhile. */
const LAST_COMMITS_MS = SECOND_MS / 4;
/** How often an idle channel's token is checked, since a restore of the table moves it back. */
const IDLE_CHECK_MS = 5 * MINUTE_MS;
const COMMIT_TIMEOUT_MS = 3 * MINUTE_MS;

/** What the channel writers of a loader share. */
export interface LoaderContext {
  readonly settings: Snowplow;
  readonly ports: SnowplowPorts;
  readonly table: EventsTable;
  readonly transformOptions: Omit<TransformOptions, 'layout'>;
  readonly progress: LoaderProgress;
  readonly problems: ProblemLog;
  readonly privacy: PrivacyRules;
  readonly fence: ChannelFence;
  /** Bounds the fetches that are in memory at once. */
  readonly withSlot: WithSlot;
  /** Whether so many bytes await their commit that no more may be read. */
  hasBackpressure(): boolean;
  /** Throws unless this loader is still the one that should be loading. */
  checkAssignment(): Promise<void>;
}

interface SentBatch extends Omit<MessageBatch, 'messages'> {
  readonly kept: KeptRows;
  readonly rows: number;
  readonly badRows: number;
  readonly suppressed: number;
  readonly expired: number;
  readonly sentAt: number;
}

/** Writes one reader's messages to one channel. */
export class ChannelWriter {
  readonly name: string;
  /** Why the last session failed, until a later one makes progress. */
  fault: Fault | undefined;
  failures = 0;
  isInSession = false;
  /** The fence's round when the last session that opened the channel began. */
  openedInRound = -1;
  readonly #reader: MessageReader;
  readonly #context: LoaderContext;
  #sent: SentBatch[] = [];
  #committed: ChannelStatus = { token: undefined, errors: 0 };
  #readUntil: number | undefined;
  #statusReadAt = 0;
  #acknowledgedAt = 0;

  constructor(name: string, reader: MessageReader, context: LoaderContext) {
    this.name = name;
    this.#reader = reader;
    this.#context = context;
  }

  get bytesInFlight(): number {
    return this.#sent.reduce((sum, { kept }) => sum + kept.bytes, 0);
  }

  /** The time up to which all is committed, once that is known. */
  get freshAt(): number | undefined {
    return this.#sent[0]?.time ?? this.#readUntil;
  }

  /** Opens the channel and loads until the table changes or `shouldStop`. True if all is read. */
  async session(shouldStop: (isDrained: boolean) => boolean): Promise<boolean> {
    this.isInSession = true;
    try {
      const isDrained = await this.#session(shouldStop);
      this.#clearFault();
      return isDrained;
    } catch (error) {
      this.fault = faultOf(error);
      this.failures++;
      throw error;
    } finally {
      this.isInSession = false;
      this.#readUntil = this.freshAt;
      this.#sent = [];
    }
  }

  async #session(shouldStop: (isDrained: boolean) => boolean): Promise<boolean> {
    const { ports, table, withSlot, privacy, fence } = this.#context;
    const { clock } = ports;
    const { round } = fence;
    const layout = await table.ready();
    await this.#context.checkAssignment();
    const channel = await ports.stream.open(this.name, layout);
    this.#committed = channel.opened;
    this.#statusReadAt = clock.now();
    const [predecessors] = await Promise.all([
      this.#openPredecessors(layout),
      // After opening, so that an erasure or a newer revision is seen here or shuts this writer out.
      privacy.refresh(),
      this.#context.checkAssignment(),
    ]);
    this.openedInRound = round;
    const onRejected: OnRejected = async (batches, rejected) => {
      const transformed = [];
      for (const it of batches)
        transformed.push({ ...it, kept: keptCopy((await this.#transform(it, layout)).body) });
      return this.#saveRejected(transformed, rejected, channel.opened);
    };
    await this.#reader.resume(channel.opened, onRejected, predecessors);

    // Whether an open channel sees a new column is not documented, so it is opened again.
    let newColumns: readonly string[] = [];
    const shouldRead = () =>
      newColumns.length === 0 &&
      table.layout === layout &&
      fence.round === round &&
      !shouldStop(this.#reader.isDrained);
    if (!shouldRead()) this.#readUntil = this.#reader.isDrained ? clock.now() : this.#readUntil;
    while (shouldRead() || this.#sent.length > 0) {
      const began = clock.now();
      let more = false;
      if (shouldRead()) {
        await withSlot(async (buffer) => {
          if (!this.#context.hasBackpressure())
            ({ more, newColumns } = await this.#send(channel, layout, buffer));
        });
      }
      // In a backlog, asking after every batch would leave the core idle until the answer.
      if (!more || clock.now() - this.#acknowledgedAt >= BATCH_MS)
        await this.#acknowledgeCommitted(channel);
      const shouldWait = shouldRead() ? !more : this.#sent.length > 0;
      const periodMs = shouldRead() ? BATCH_MS : LAST_COMMITS_MS;
      if (shouldWait) await clock.sleep(Math.max(0, began + periodMs - clock.now()));
    }
    if (newColumns.length > 0) await table.addColumns(newColumns, layout);
    return newColumns.length === 0 && this.#reader.isDrained;
  }

  /**
   * Opens the channels of the pipeline's earlier names, which stops a worker that still runs under
   * one. Each worker opens its own channel first, so of two starting at once at most one continues.
   */
  async #openPredecessors(layout: TableLayout): Promise<ChannelStatus[]> {
    const { stream } = this.#context.ports;
    const suffix = this.#reader.channelSuffix;
    if (suffix === undefined) return [];
    const names = (await stream.channels()).filter((it) => it !== this.name && it.endsWith(suffix));
    return Promise.all(names.map(async (name) => (await stream.open(name, layout)).opened));
  }

  async #transform(batch: MessageBatch, layout: TableLayout, buffer?: RowBuffer) {
    const { transformOptions, ports, privacy } = this.#context;
    const { messages, suppressed, expired } = await privacy.apply(batch.messages);
    const loadTime = isoTime(ports.clock.now());
    const rows = transformEvents(messages, { ...transformOptions, layout }, loadTime, buffer);
    return { ...rows, suppressed, expired };
  }

  async #send(channel: Channel, layout: TableLayout, buffer: RowBuffer) {
    const { ports } = this.#context;
    const readAt = ports.clock.now();
    const { batches, more, isStalled } = await this.#reader.read();
    if (isStalled) return { more, newColumns: [] };
    for (const batch of batches) {
      const { messages, ...details } = batch;
      this.#readUntil = batch.time;
      const { bad, newColumns, body, ...counts } = await this.#transform(batch, layout, buffer);
      if (newColumns.length > 0) return { more, newColumns };
      // Bad rows first: once the token is committed, no one reads these messages again.
      await writeBadRows(ports, details, bad);
      const kept = counts.rows > 0 ? await channel.append(body, batch.token) : keptCopy(body);
      const sentAt = ports.clock.now();
      this.#sent.push({ ...details, ...counts, kept, badRows: bad.length, sentAt });
    }
    if (!more) this.#readUntil = readAt;
    if (this.#sent.length === 0) this.#clearFault();
    return { more, newColumns: [] };
  }

  #clearFault(): void {
    this.fault = undefined;
    this.failures = 0;
  }

  async #saveRejected(
    batches: readonly Pick<SentBatch, 'label' | 'time' | 'kept'>[],
    rejected: number,
    { lastError }: ChannelStatus,
  ) {
    const { ports, progress, problems } = this.#context;
    await writeRejectedBatches(ports, batches);
    if (rejected <= 0) return;
    progress.rejected += rejected;
    progress.shortfallAt = ports.clock.now();
    problems.report(rejectedRowsFault(rejected, this.name, lastError), LOG_LINES.rowsRejected);
  }

  /** Acknowledges the batches that are committed, and those after them that had no row. */
  async #acknowledgeCommitted(channel: Channel): Promise<void> {
    const { ports, progress } = this.#context;
    const needsStatus =
      this.#sent.some(({ rows }) => rows > 0) ||
      ports.clock.now() - this.#statusReadAt > IDLE_CHECK_MS;
    if (needsStatus) this.#statusReadAt = ports.clock.now();
    const status = needsStatus ? await channel.status() : this.#committed;
    let count = this.#sent.findIndex(({ token }) => token === status.token) + 1;
    if (count === 0 && status.token !== this.#committed.token) {
      const remedy = 'Firn goes on from its token; if this lasts, stop the other loader';
      throw new FirnError('unavailable', `another writer has taken ${this.name}`, remedy);
    }
    if (count > 0) {
      // The error count may be ahead of the token, so the batches still in flight are saved too.
      const rejected = status.errors - this.#committed.errors;
      if (rejected > 0) await this.#saveRejected(this.#sent, rejected, status);
      this.#committed = status;
    }
    while (this.#sent[count]?.rows === 0) count++;

    const now = ports.clock.now();
    this.#acknowledgedAt = now;
    for (const { rows, badRows, suppressed, expired, acknowledge } of this.#sent.splice(0, count)) {
      acknowledge(this.#committed);
      progress.days[isoDate(now)] = (progress.days[isoDate(now)] ?? 0) + rows;
      progress.batches += rows > 0 ? 1 : 0;
      progress.badRows += badRows;
      progress.suppressed += suppressed;
      progress.expired += expired;
      if (badRows > 0) progress.shortfallAt = now;
      this.#clearFault();
    }
    if (now - (this.#sent[0]?.sentAt ?? now) > COMMIT_TIMEOUT_MS) {
      const message = `Snowflake has not committed a batch on ${this.name}`;
      const remedy = "Firn sends it again; if this lasts, check Snowflake's status page";
      throw new FirnError('unavailable', message, remedy);
    }
  }
}
