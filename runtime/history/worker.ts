import type { HistoryTopic } from '../../model/kinds/history/config.ts';
import { RETENTION_KEYS } from '../../model/kinds/history/retention.ts';
import { activeTopics, BACKFILL_FOLDER, type History } from '../../model/kinds/history/settings.ts';
import { LOG_LINES } from '../../model/log-lines.ts';
import { MINUTE_MS } from '../../model/time.ts';
import { type Fault, faultOf } from '../core/errors.ts';
import { Lease, LeaseTaken } from '../core/lease.ts';
import type { LoadReport, RunOptions, RunReport } from '../core/pipeline.ts';
import { asProblems } from '../core/reports.ts';
import { recordVersion } from '../core/runtime-version.ts';
import type { StateStore } from '../core/state-store.ts';
import { newlySeen } from '../privacy/retention.ts';
import { STALL_MS } from '../topics/fetching.ts';
import { Consumer } from './consumer.ts';
import { readContents } from './contents.ts';
import type { HistoryPorts } from './ports.ts';
import { Reloader } from './reloader.ts';
import { historyReloadReport } from './reports.ts';
import { TableRetention } from './retention.ts';
import {
  type ArchiveSummary,
  archivedRows,
  type HistoryState,
  historyStateStore,
  openReloads,
  recordTransfer,
  recountArchive,
} from './state.ts';
import { enableTransfer } from './swaps.ts';
import { tableChecks } from './table-check.ts';
import { transferFault } from './transfer-check.ts';

/** Retention may begin this long past the deadline, so that a busy topic cannot put it off for good. */
const RETENTION_GRACE_MS = MINUTE_MS;

/** One topic, and what this run has done for it. */
interface TopicRun {
  readonly topic: HistoryTopic;
  readonly summary: ArchiveSummary;
  readonly before: {
    readonly rows: number;
    readonly deadLetters: number;
    readonly filtered: number;
  };
  readonly consumer: Consumer;
  readonly checks: ReturnType<typeof tableChecks>;
}

/** One run of a history pipeline: reloads, the consumer, a check of the transfers, and retention. */
export class HistoryWorker {
  readonly #settings: History;
  readonly #ports: HistoryPorts;
  readonly #store: StateStore<HistoryState>;
  readonly #lease: Lease<HistoryState>;
  readonly #options: RunOptions;
  readonly #deadline: number;
  readonly #problems: HistoryState['troubles'] = [];
  readonly #aheadOfArchive = new Set<string>();
  #loads: LoadReport[] = [];
  #copiesDeletedAt: number | undefined;
  #awaitsSwap = false;
  #hasMoreToDelete = false;

  constructor(settings: History, ports: HistoryPorts, options: RunOptions) {
    this.#settings = settings;
    this.#ports = ports;
    this.#store = historyStateStore(settings, ports);
    this.#options = options;
    this.#deadline = options.deadline ?? Infinity;
    this.#lease = new Lease(this.#store, ports);
  }

  async run(): Promise<RunReport> {
    const before = await this.#store.read();
    const wasOpen = openReloads(before).map(({ id }) => id);
    const report = (outcome: RunReport['outcome'], loads: LoadReport[] = []): RunReport => ({
      outcome,
      loads,
      reloads: this.#store.state.reloads
        .filter(({ id, finishedAt }) => wasOpen.includes(id) && finishedAt)
        .map(historyReloadReport),
      problems: asProblems(this.#problems),
    });
    if (before.paused) {
      await recordVersion(this.#store, this.#ports);
      return report('paused');
    }
    const all = await this.#lease
      .hold({
        run: async () => {
          await this.#seeRetention();
          const reloader = new Reloader(this.#settings, this.#ports, this.#lease, this.#options);
          await reloader.advance((table, work) => this.#attempt(table, work));
          await this.#attempt(BACKFILL_FOLDER, async () => {
            this.#copiesDeletedAt = await reloader.cleanUp();
          });
          const consumed = await this.#consume();
          // Before retention takes rows out of the summaries.
          this.#loads = consumed.flatMap(loadOf);
          await this.#applyRetention(consumed);
          return consumed;
        },
        save: (state, consumed) => {
          for (const { topic, summary } of consumed) state.tables[topic.table] = summary;
          state.copiesDeletedAt = this.#copiesDeletedAt ?? state.copiesDeletedAt;
          state.troubles = this.#problems;
          state.checkedAt = this.#ports.clock.now();
        },
      })
      .finally(() => this.#ports.topics.close());
    if (!all) return report('busy');
    const hasWorkLeft =
      this.#awaitsSwap ||
      this.#hasMoreToDelete ||
      all.some(({ consumer }) => consumer.isBehind) ||
      openReloads(this.#store.state).length > 0;
    return report(hasWorkLeft ? 'unfinished' : 'finished', this.#loads);
  }

  #addProblem(slice: string, fault: Fault, line: string = LOG_LINES.sliceFailed): void {
    if (this.#problems.some((it) => it.slice === slice && it.message === fault.message)) return;
    this.#problems.push({ slice, ...fault, at: this.#ports.clock.now() });
    this.#ports.log.error({ slice, ...fault }, line);
  }

  /** One table's failure holds up no other. */
  async #attempt(table: string, work: () => Promise<void>): Promise<boolean> {
    try {
      await work();
      return true;
    } catch (error) {
      if (error instanceof LeaseTaken) throw error;
      this.#addProblem(table, faultOf(error));
      return false;
    }
  }

  /** Starts the wait of each retention that is new or has changed. */
  async #seeRetention(): Promise<void> {
    for (const key of RETENTION_KEYS) {
      const last = this.#lease.state.retention[key];
      const seen = newlySeen(this.#settings[key], last, this.#ports.clock.now());
      if (!seen) continue;
      await this.#lease.update((state) => {
        state.retention[key] = seen;
      });
    }
  }

  async #applyRetention(topics: readonly TopicRun[]): Promise<void> {
    const mayGoOn = async () => {
      await this.#lease.update(() => undefined);
      return this.#ports.clock.now() < this.#deadline && !this.#lease.state.paused;
    };
    for (const { topic, summary } of topics) {
      const { table } = topic;
      if (this.#ports.clock.now() >= this.#deadline + RETENTION_GRACE_MS) return;
      // A worker that has lost its lease may have an older config, and must delete nothing.
      if (this.#settings.retention) await this.#lease.update(() => undefined);
      const { state } = this.#lease;
      if (state.paused || table === openReloads(state)[0]?.tables[0]) continue;
      const retention = new TableRetention(this.#settings, this.#ports, table, summary);
      await this.#attempt(table, async () => {
        if (!(await retention.apply(state.retention, mayGoOn))) this.#hasMoreToDelete = true;
      });
    }
  }

  async #watchTransfer({ topic, summary, checks }: TopicRun, reloading: boolean): Promise<void> {
    const { table } = topic;
    const { transfers, clock } = this.#ports;
    const status = await transfers.status(table);
    const { enabled, succeededAt } = status;
    // The table was restored, and with it the transfer's record of what was loaded.
    if ((succeededAt ?? 0) < (summary.transferredAt ?? 0)) {
      const contents = await readContents(this.#ports, table);
      Object.assign(summary, recountArchive({ ...summary, transferredAt: null }, contents));
    }
    recordTransfer(summary, succeededAt || null);
    const mismatch = reloading ? undefined : await checks.checkRowCount(summary);
    if (mismatch) this.#addProblem(table, mismatch.fault);
    if (mismatch?.stopsReading) this.#aheadOfArchive.add(table);
    // The transfer was left disabled by a reload that was cancelled, or whose record is lost.
    if (!enabled && !reloading && !(await enableTransfer(this.#ports, table)))
      this.#awaitsSwap = true;
    const fault =
      transfers.scheduled && transferFault(this.#settings, status, summary, clock.now());
    if (fault) this.#addProblem(table, fault, LOG_LINES.transferFailed);
  }

  async #open(topic: HistoryTopic): Promise<TopicRun> {
    const checks = tableChecks(this.#settings, this.#ports, topic.table);
    const summary = await checks.loadSummary(this.#lease.state.tables[topic.table]);
    const { deadLetters, filtered } = summary;
    const before = { rows: archivedRows(summary), deadLetters, filtered };
    const consumer = new Consumer(this.#settings, topic, this.#ports, summary);
    return { topic, summary, before, consumer, checks };
  }

  /** Reads a batch of each topic in rotation, until all are read or the broker has stalled. */
  async #read(topics: readonly TopicRun[], total: number): Promise<void> {
    const { clock } = this.#ports;
    let reading = topics.filter(({ consumer }) => consumer.isBehind);
    let stalledMs = 0;
    while (reading.length > 0 && clock.now() < this.#deadline && !this.#lease.state.paused) {
      this.#options.onProgress?.(total - reading.length, total);
      const pauses = new Map<TopicRun, number>();
      for (const work of reading) {
        await this.#attempt(work.topic.table, async () => {
          pauses.set(work, await work.consumer.readBatches(this.#deadline));
        });
      }
      const pauseMs = Math.min(...pauses.values(), STALL_MS);
      // Topics that got nothing go first, so that under a quota every topic is read.
      reading = [...pauses]
        .sort(([, a], [, b]) => b - a)
        .map(([work]) => work)
        .filter(({ consumer }) => consumer.isBehind);
      if (reading.length === 0) return;
      if (pauseMs > 0)
        await clock.sleep(Math.max(0, Math.min(pauseMs, this.#deadline - clock.now())));
      stalledMs = pauseMs > 0 ? stalledMs + pauseMs : 0;
      if (stalledMs >= STALL_MS) {
        for (const { consumer } of reading) consumer.reportStall();
        return;
      }
      // Renews the lease during a long catch-up, and picks up a pause.
      await this.#lease.update(() => undefined);
    }
  }

  async #consume(): Promise<TopicRun[]> {
    const { transfers } = this.#ports;
    const [reload] = openReloads(this.#lease.state);
    const reloadingTable = reload?.isPreparing ? undefined : reload?.tables[0];
    const all: TopicRun[] = [];
    const reading: TopicRun[] = [];
    for (const topic of this.#settings.topics) {
      await this.#attempt(topic.table, async () => {
        const work = await this.#open(topic);
        all.push(work);
        // If this check fails, the count of waiting files only errs high, so reading is still safe.
        await this.#attempt(topic.table, () =>
          this.#watchTransfer(work, topic.table === reloadingTable),
        );
        if (topic.table === reloadingTable || !activeTopics(this.#settings).includes(topic)) return;
        if (this.#aheadOfArchive.has(topic.table)) return;
        await work.consumer.begin();
        reading.push(work);
      });
    }

    await this.#read(reading, all.length);

    for (const work of all) {
      const { table, retired } = work.topic;
      for (const fault of work.consumer.faults) this.#addProblem(table, fault);
      const { growingLag } = work.consumer;
      if (growingLag) this.#addProblem(table, growingLag, LOG_LINES.behind);
      else if (!retired) work.consumer.alertOnLag();
      if (transfers.scheduled || work.summary.awaiting.length === 0 || table === reloadingTable)
        continue;
      await this.#attempt(table, () =>
        transfers.start(table).then(() => this.#watchTransfer(work, false)),
      );
    }
    return all;
  }
}

function loadOf({ topic, summary, before }: TopicRun): LoadReport[] {
  const sliceRows = archivedRows(summary);
  const rows = sliceRows - before.rows;
  const deadLetters = summary.deadLetters - before.deadLetters;
  const filtered = summary.filtered - before.filtered;
  if (rows <= 0 && deadLetters <= 0 && filtered <= 0) return [];
  const reason = `from ${topic.topic}`;
  return [
    {
      slice: topic.table,
      action: 'append',
      reason,
      rows,
      sliceRows,
      deadLetters,
      ...(filtered > 0 && { filtered }),
    },
  ];
}
