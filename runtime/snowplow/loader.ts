import { setMaxListeners } from 'node:events';
import { type Snowplow, topicOf } from '../../model/kinds/snowplow/settings.ts';
import { LOG_LINES } from '../../model/log-lines.ts';
import { SECOND_MS } from '../../model/time.ts';
import { faultOf, isKind } from '../core/errors.ts';
import { Lease, LeaseTaken } from '../core/lease.ts';
import type { RunReport } from '../core/pipeline.ts';
import { asProblems } from '../core/reports.ts';
import { recordVersion } from '../core/runtime-version.ts';
import type { StateStore } from '../core/state-store.ts';
import { batchSlots } from './batch-slots.ts';
import type { ChannelWriter } from './channel-writer.ts';
import { type ChannelWriters, channelWritersOf } from './channel-writers.ts';
import type { SnowplowPorts } from './ports.ts';
import { ChannelFence } from './privacy/channel-fence.ts';
import { Passes } from './privacy/passes.ts';
import { PrivacyRules } from './privacy/rules.ts';
import { lostErasures } from './privacy/summary.ts';
import { ProblemLog } from './problem-log.ts';
import { schemaReader } from './schemas.ts';
import {
  type LoaderProgress,
  loadedRows,
  type SnowplowState,
  snowplowStateStore,
} from './state.ts';
import { EventsTable } from './table.ts';

export const HEARTBEAT_MS = 30 * SECOND_MS;
const HEARTBEATS_PER_REFRESH = 10;
const MAX_BYTES_IN_FLIGHT = 128 * 1024 ** 2;
const FETCHES_AT_ONCE = 4;
const LONGEST_BACKOFF_MS = 30 * SECOND_MS;
/** An outage is worth an alert, and ends a single run, only after this many tries. */
const TRIES = 3;
/** Cloud Run kills a worker ten seconds after it tells it to stop. */
const GRACE_MS = 7 * SECOND_MS;

/** What an always-on worker gives a loader. Without it, a loader ends once it has caught up. */
export interface ServiceHooks {
  readonly stop: AbortSignal;
  onHeartbeat(): void;
}

/** Keeps a channel writer running for each channel, for as long as it has the lease. */
export class Loader {
  readonly #settings: Snowplow;
  readonly #ports: SnowplowPorts;
  readonly #service: ServiceHooks | undefined;
  readonly #store: StateStore<SnowplowState>;
  readonly #lease: Lease<SnowplowState>;
  readonly #table: EventsTable;
  readonly #problems: ProblemLog;
  readonly #privacy: PrivacyRules;
  readonly #fence: ChannelFence;
  readonly #passes: Passes;
  readonly #ending = new AbortController();
  readonly #running = new Map<ChannelWriter, Promise<void>>();
  readonly #owner: string;
  #writers: readonly ChannelWriter[] = [];
  #maintenance: Promise<void> | undefined;
  #hasLostLease = false;

  /** `owner` is this loader's name in the lease. */
  constructor(settings: Snowplow, ports: SnowplowPorts, owner: string, service?: ServiceHooks) {
    this.#settings = settings;
    this.#ports = ports;
    this.#owner = owner;
    this.#service = service;
    this.#store = snowplowStateStore(settings, ports);
    this.#lease = new Lease(this.#store, ports, owner);
    this.#table = new EventsTable(settings, ports);
    this.#problems = new ProblemLog(ports);
    const { signal } = this.#ending;
    this.#privacy = new PrivacyRules(settings, ports, this.#problems);
    this.#fence = new ChannelFence(settings, ports, {
      signal,
      table: this.#table,
      writers: () => [...this.#running.keys()],
      checkAssignment: () => this.#checkAssignment(),
    });
    this.#passes = new Passes({
      settings,
      ports,
      signal,
      table: this.#table,
      rules: this.#privacy,
      fence: this.#fence,
      problems: this.#problems,
    });
    setMaxListeners(0, signal);
  }

  async run(): Promise<RunReport> {
    const nothing = { loads: [], reloads: [], problems: [] };
    const end = () => this.#ending.abort();
    this.#service?.stop.addEventListener('abort', end);
    try {
      if ((await this.#store.read()).paused) {
        await recordVersion(this.#store, this.#ports);
        return { ...nothing, outcome: 'paused' };
      }
      let writers: ChannelWriters | undefined;
      const loaded = await this.#lease
        .hold({
          run: async () => {
            const before = this.#store.state.tally;
            const progress = structuredClone(before);
            writers = this.#writersOf(progress);
            await this.#load(writers, progress);
            return { before, progress, writers };
          },
          save: (state, done) => this.#record(state, done.progress, done.writers),
        })
        .finally(() => writers?.close());
      if (!loaded) return { ...nothing, outcome: 'streaming' };
      return this.#report(loaded.before, loaded.progress);
    } finally {
      this.#service?.stop.removeEventListener('abort', end);
    }
  }

  async #load(writers: ChannelWriters, progress: LoaderProgress): Promise<void> {
    const { clock } = this.#ports;
    const began = clock.now();
    this.#privacy.expect(this.#store.state.privacy);
    for (let heartbeats = 0; !this.#ending.signal.aborted; heartbeats++) {
      await this.#heartbeat(writers, progress, heartbeats);
      this.#service?.onHeartbeat();
      const lagMs = clock.now() - (progress.freshAt ?? began);
      if (this.#service && heartbeats > 0 && lagMs > this.#settings.maxLatency) {
        this.#ports.log.warn({ lagMs }, LOG_LINES.loaderBehind);
      }
      if (!this.#service && heartbeats === 0) void this.#finishRun();
      await clock.sleep(HEARTBEAT_MS, this.#ending.signal);
    }

    const isShuttingDown = this.#service?.stop.aborted;
    await Promise.race([this.#allDone(), ...(isShuttingDown ? [clock.sleep(GRACE_MS)] : [])]);
    if (!this.#service) {
      await this.#maintenance;
      await this.#maintain(writers, false);
    }
  }

  /** A single run makes its passes once it has caught up, while its heartbeat goes on. */
  async #finishRun(): Promise<void> {
    await this.#allDone();
    await this.#passes.runDue('manual');
    this.#ending.abort();
  }

  async #checkAssignment(): Promise<void> {
    // Reads through a new store, since the shared one's generation belongs to the heartbeat.
    const { lease } = await snowplowStateStore(this.#settings, this.#ports).read();
    if (lease?.owner !== this.#owner) throw new LeaseTaken();
  }

  #writersOf(progress: LoaderProgress): ChannelWriters {
    const { skipSchemas, maxColumns } = this.#settings;
    return channelWritersOf({
      settings: this.#settings,
      progress,
      ports: this.#ports,
      table: this.#table,
      problems: this.#problems,
      privacy: this.#privacy,
      fence: this.#fence,
      transformOptions: { maxColumns, readSchema: schemaReader(skipSchemas) },
      withSlot: batchSlots(FETCHES_AT_ONCE),
      hasBackpressure: () =>
        this.#writers.reduce((sum, writer) => sum + writer.bytesInFlight, 0) > MAX_BYTES_IN_FLIGHT,
      checkAssignment: () => this.#checkAssignment(),
    });
  }

  async #allDone(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running.values());
  }

  async #heartbeat(
    writers: ChannelWriters,
    progress: LoaderProgress,
    heartbeats: number,
  ): Promise<void> {
    const previous = this.#writers;
    let needed = previous;
    await this.#problems.attempt('source', async () => {
      needed = await writers.current();
    });
    // New channel writers start only after this write, which stores their start offsets.
    await this.#problems.attempt('state', async () => {
      try {
        await this.#lease.update((state) => this.#record(state, progress, writers));
      } catch (error) {
        if (!(error instanceof LeaseTaken)) throw error;
        this.#hasLostLease = true;
      }
      this.#writers = needed;
    });
    if (this.#hasLostLease || this.#store.state.paused) return this.#ending.abort();
    for (const writer of this.#writers.filter((it) => !previous.includes(it))) {
      const running = this.#runWriter(writer).finally(() => this.#running.delete(writer));
      this.#running.set(writer, running);
    }
    // Not awaited: a slow statement must not stop the heartbeat.
    if (heartbeats === 0) return;
    const shouldRefresh = heartbeats % HEARTBEATS_PER_REFRESH === 0;
    this.#maintenance ??= this.#maintain(writers, shouldRefresh);
    void this.#privacy.poll(this.#store.state.privacy, shouldRefresh).then(async () => {
      if (this.#service) await this.#passes.runDue('schedule');
    });
  }

  async #maintain(writers: ChannelWriters, shouldRefresh: boolean): Promise<void> {
    if (shouldRefresh) await this.#problems.attempt('table', () => this.#table.refresh());
    await this.#problems.attempt('views', () =>
      this.#table.refreshViews(this.#store.state.oldTable),
    );
    await writers.publishProgress?.();
    this.#maintenance = undefined;
  }

  async #runWriter(writer: ChannelWriter): Promise<void> {
    const { clock, log } = this.#ports;
    const { signal } = this.#ending;
    const shouldStop = (isDrained: boolean) =>
      signal.aborted || !this.#writers.includes(writer) || (isDrained && !this.#service);
    for (let isDrained = false; !shouldStop(isDrained); ) {
      try {
        isDrained = await writer.session(shouldStop);
      } catch (error) {
        if (error instanceof LeaseTaken) return this.#ending.abort();
        const isPersistent = writer.failures >= TRIES || !isKind(error, 'unavailable');
        const level = isPersistent ? 'error' : 'warn';
        log[level]({ ...faultOf(error), channel: writer.name }, LOG_LINES.failed);
        if (isPersistent && !this.#service) return;
        const backoffMs = Math.min(LONGEST_BACKOFF_MS, 2 ** (writer.failures - 1) * SECOND_MS);
        await clock.sleep(backoffMs, signal);
      }
    }
  }

  #record(state: SnowplowState, progress: LoaderProgress, writers: ChannelWriters): void {
    progress.behind = writers.behind?.();
    const freshAt = Math.min(...this.#writers.map((writer) => writer.freshAt ?? Number.NaN));
    if (Number.isFinite(freshAt)) progress.freshAt = freshAt;
    state.tally = structuredClone(progress);
    state.privacy = this.#privacy.summary(state.privacy);
    state.checkedAt = this.#ports.clock.now();
    state.troubles = this.#problems.current(this.#writers.flatMap(({ fault }) => fault ?? []));
  }

  #report(before: LoaderProgress, after: LoaderProgress): RunReport {
    const { state } = this.#store;
    const sliceRows = loadedRows(after);
    const suppressed = after.suppressed - before.suppressed;
    const expired = after.expired - before.expired;
    const load = {
      slice: this.#settings.table[2],
      action: 'append',
      sliceRows,
      reason: `from ${topicOf(this.#settings)}`,
      rows: sliceRows - loadedRows(before),
      badRows: after.badRows - before.badRows,
      ...(suppressed > 0 && { suppressed }),
      ...(expired > 0 && { expired }),
    };
    return {
      outcome: state.paused ? 'paused' : state.troubles.length > 0 ? 'failed' : 'finished',
      loads: load.rows + load.badRows + suppressed + expired > 0 ? [load] : [],
      reloads: [],
      ...this.#passes.report,
      problems: [...asProblems(state.troubles), ...lostErasures(state.privacy)],
    };
  }
}
