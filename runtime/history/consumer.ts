import type { HistoryTopic } from '../../model/kinds/history/config.ts';
import { deadLettersPrefix, type History } from '../../model/kinds/history/settings.ts';
import { LOG_LINES } from '../../model/log-lines.ts';
import { type Fault, faultOf } from '../core/errors.ts';
import type { Partition } from '../ports/topics.ts';
import { stalledPartitionError } from '../topics/fetching.ts';
import { type BatchReader, batchReader } from './batch.ts';
import { openContext } from './converter-context.ts';
import { chainOf, type EventsFile } from './files.ts';
import { withMonths } from './month-index.ts';
import type { HistoryPorts } from './ports.ts';
import { SchemaColumns } from './schema-columns.ts';
import { sharesOf } from './sharing/turns.ts';
import { type ArchiveSummary, addFile } from './state.ts';
import { type ArchivedBatch, type Turn, takeTurn } from './turn.ts';

/** A run of a transfer takes 10,000 files. With more waiting, every run would fail for good. */
export const MAX_AWAITING_FILES = 9000;

export const TRANSFER_BACKLOG_FULL: Fault = {
  message: `${MAX_AWAITING_FILES} files await a transfer, so the consumer has stopped; events wait in Kafka for as long as it keeps them`,
  remedy: 'fix or start the transfer, or schedule it more often; the consumer then resumes',
};

/** Reads one topic into the archive, up to the end offsets that it had when the run began. */
export class Consumer {
  readonly faults: Fault[] = [];
  readonly #settings: History;
  readonly #topic: HistoryTopic;
  readonly #ports: HistoryPorts;
  readonly #summary: ArchiveSummary;
  /** The partitions with more to read, each with the time of its last message read. */
  #behind: { source: Partition; readUntil: number | undefined }[] = [];
  readonly #behindBefore: number;
  #startedAt = 0;
  #schemaColumns: SchemaColumns | undefined;
  #readBatch: BatchReader | undefined;
  #shareTurn: HistoryPorts['shareTurn'];

  /** `summary` is kept up to date with each file. */
  constructor(
    settings: History,
    topic: HistoryTopic,
    ports: HistoryPorts,
    summary: ArchiveSummary,
  ) {
    this.#settings = settings;
    this.#topic = topic;
    this.#ports = ports;
    this.#summary = summary;
    this.#shareTurn = ports.shareTurn;
    this.#behindBefore = summary.behind;
  }

  get isBehind(): boolean {
    return this.#behind.length > 0;
  }

  #position(source: Partition): number {
    return this.#summary.ends[chainOf(source)] ?? 0;
  }

  async begin(): Promise<void> {
    const { topic } = this.#topic;
    this.#startedAt = this.#ports.clock.now();
    // Even with nothing to read, since no deploy adds a column to such a table.
    this.#schemaColumns = await SchemaColumns.open(this.#topic, this.#ports);
    const partitions = await this.#ports.topics.partitions(topic);
    const chains = Object.keys(this.#summary.ends);
    const isNew = partitions.every(
      ({ topicId }) => !chains.some((chain) => chain.startsWith(`${topicId}_`)),
    );
    if (chains.length > 0 && isNew && partitions.some(({ end }) => end > 0)) {
      this.faults.push({
        message: `${topic} is not the topic that was read before: it was made anew, and is read from its start`,
        remedy:
          'nothing is needed; events that the old topic got after the last run are gone, and offsets now repeat in the table',
      });
    }
    for (const source of partitions) {
      const position = this.#position(source);
      this.#summary.starts[chainOf(source)] ??= source.earliest;
      if (position < source.end) this.#behind.push({ source, readUntil: undefined });
      if (position <= source.end) continue;
      this.faults.push({
        message: `${topic} partition ${source.partition} ends at offset ${source.end}, before the archive's ${position}; new events up to there will be skipped`,
        remedy:
          'Kafka has lost data, as after an unclean leader election; produce those events again',
      });
    }
    this.#updateProgress();
  }

  /** Reads one batch or more from each partition that is behind. Returns the wait if none advanced. */
  async readBatches(deadline: number): Promise<number> {
    const { batchSize, consumers = 1 } = this.#settings;
    const room = MAX_AWAITING_FILES - this.#summary.awaiting.length;
    if (room <= 0) {
      this.faults.push(TRANSFER_BACKLOG_FULL);
      this.#behind = [];
      return 0;
    }
    const positions = this.#behind.map(({ source }) => ({
      source,
      from: this.#position(source),
      firstSeen: this.#summary.starts[chainOf(source)] ?? source.earliest,
    }));
    const limits = { consumers: this.#shareTurn ? consumers : 1, batchSize, room };
    const pauses: number[] = [];
    const record = async (batch: ArchivedBatch) => {
      const { file, pauseMs } = batch;
      if (!file && pauseMs !== undefined) pauses.push(pauseMs);
      else {
        await this.#advance(batch);
        pauses.push(0);
      }
    };
    const turns = sharesOf(positions, limits).map((share, at) => {
      const turn = { ...share, table: this.#topic.table, deadline };
      return at === 0 ? this.#takeTurn(turn, record) : this.#share(turn, record);
    });
    await Promise.allSettled(turns);
    await Promise.all(turns);
    return pauses.length > 0 ? Math.min(...pauses) : 0;
  }

  async #takeTurn(turn: Turn, record: (batch: ArchivedBatch) => Promise<void>): Promise<void> {
    const ports = this.#ports;
    if (!this.#readBatch) {
      const context = await openContext(this.#settings, this.#topic, ports, this.#schemaColumns);
      this.#readBatch = batchReader(ports.topics, this.#topic, context, this.#settings.batchSize);
    }
    await takeTurn(ports, this.#readBatch, turn, record);
  }

  /** If the reply is lost, this function reads those partitions, and adopts the files that it finds. */
  async #share(turn: Turn, record: (batch: ArchivedBatch) => Promise<void>): Promise<void> {
    const batches = await this.#shareTurn?.(turn).catch((error: unknown) => {
      this.#shareTurn = undefined;
      this.#ports.log.warn({ ...faultOf(error) }, 'backlog not shared');
    });
    for (const batch of batches ?? []) await record(batch);
  }

  async #advance({ source, file, messageTime }: ArchivedBatch): Promise<void> {
    const { topics, log } = this.#ports;
    if (file) await this.#count(file);
    const entry = this.#behind.find((it) => it.source.partition === source.partition);
    // The partition moves to the back, so that under a quota every partition is read.
    this.#behind = this.#behind.filter((it) => it !== entry);
    if (file && file.end < source.end)
      this.#behind.push({ source, readUntil: messageTime ?? entry?.readUntil });
    this.#updateProgress();
    if (!file) return;
    if (file.lost > 0) {
      const first = file.from || (this.#summary.starts[file.chain] ?? source.earliest);
      this.faults.push({
        message: `Kafka deleted offsets ${first} to ${first + file.lost - 1} of ${source.topic} partition ${source.partition} before they were read`,
        remedy: "produce those events again if you have them, and raise the topic's retention",
      });
    }
    const { table } = this.#topic;
    if (file.deadLetters > 0)
      log.error({ events: file.deadLetters, under: deadLettersPrefix(table) }, 'dead letters');
    if (file.unfit > 0) log.warn({ table, values: file.unfit }, 'values that are only in payload');
    await topics
      .commit(source, file.end)
      .catch((error) => log.warn({ ...faultOf(error) }, 'offset not committed'));
  }

  async #count(file: EventsFile): Promise<void> {
    const needsMonths = this.#summary.expiry.number > 0;
    addFile(this.#summary, needsMonths ? await withMonths(this.#ports.archive, file) : file);
  }

  /** Records that the broker has sent nothing for too long. */
  reportStall(): void {
    const source = this.#behind[0]?.source;
    if (source) this.faults.push(faultOf(stalledPartitionError(source, this.#position(source))));
  }

  #updateProgress(): void {
    const before = this.#summary.readUntil;
    const times = this.#behind.map(({ readUntil }) => readUntil ?? before ?? this.#startedAt);
    this.#summary.readUntil = Math.min(this.#startedAt, ...times);
    this.#summary.behind = this.#behind.reduce(
      (sum, { source }) => sum + source.end - Math.max(source.earliest, this.#position(source)),
      0,
    );
  }

  /** A fault if this run has read, and has ended no nearer to the topic's end than the run before. */
  get growingLag(): Fault | undefined {
    const { behind } = this.#summary;
    if (!this.isBehind || this.#behindBefore === 0 || behind < this.#behindBefore) return undefined;
    return {
      message: `${this.#topic.topic} is ${behind} offsets behind, and was ${this.#behindBefore} after the run before`,
      remedy: 'see "Consumer behind" in docs/runbook.md',
    };
  }

  /** Logs the lag if it is over `maxLag`, even when Kafka could not be reached at all. */
  alertOnLag(): void {
    const { clock, log } = this.#ports;
    const lagMs = clock.now() - (this.#summary.readUntil ?? clock.now());
    if (lagMs > this.#settings.maxLag)
      log.error({ topic: this.#topic.topic, lagMs }, LOG_LINES.behind);
  }
}
