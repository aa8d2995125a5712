import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import { type Snowplow, topicOf } from '../../model/kinds/snowplow/settings.ts';
import { LOG_LINES } from '../../model/log-lines.ts';
import { SECOND_MS } from '../../model/time.ts';
import { faultOf, isKind } from '../core/errors.ts';
import { Lease, LeaseTaken } from '../core/lease.ts';
import type { RunReport } from '../core/pipeline.ts';
import { failing } from '../core/reports.ts';
import type { StateStore } from '../core/state-store.ts';
import type { Lane } from './channel-writer.ts';
import { type Lanes, lanesOf } from './channel-writers.ts';
import type { SnowplowPorts } from './ports.ts';
import { Troubles } from './problem-log.ts';
import { schemaReader } from './schemas.ts';
import { openState, rowsOf, type SnowplowState, type Tally } from './state.ts';
import { EventsTable } from './table.ts';

export const HEARTBEAT_MS = 30 * SECOND_MS;
const BEATS_PER_REFRESH = 10;
const MAX_BYTES_IN_FLIGHT = 128 * 1024 ** 2;
const FETCHES_AT_ONCE = 4;
const LONGEST_BACKOFF_MS = 30 * SECOND_MS;
/** An outage is worth an alert, and ends a single run, only after this many tries. */
const TRIES = 3;
/** Cloud Run kills a worker ten seconds after it tells it to stop. */
const GRACE_MS = 7 * SECOND_MS;

/** What an always-on worker gives a loader. Without it, a loader ends once it has caught up. */
export interface Duty {
  readonly stop: AbortSignal;
  onHeartbeat(): void;
}

/** Keeps a lane running for each channel, for as long as it has the lease. */
export class Loader {
  readonly #settings: Snowplow;
  readonly #ports: SnowplowPorts;
  readonly #duty: Duty | undefined;
  readonly #store: StateStore<SnowplowState>;
  readonly #lease: Lease<SnowplowState>;
  readonly #table: EventsTable;
  readonly #troubles: Troubles;
  readonly #ending = new AbortController();
  readonly #driven = new Map<Lane, Promise<void>>();
  readonly #owner: string;
  #current: readonly Lane[] = [];
  #chores: Promise<void> | undefined;
  #isDeposed = false;

  /** `owner` names it in the lease. */
  constructor(settings: Snowplow, ports: SnowplowPorts, owner: string, duty?: Duty) {
    this.#settings = settings;
    this.#ports = ports;
    this.#owner = owner;
    this.#duty = duty;
    this.#store = openState(settings, ports);
    this.#lease = new Lease(this.#store, ports.clock, owner, ports.leaseMs);
    this.#table = new EventsTable(settings, ports);
    this.#troubles = new Troubles(ports);
    setMaxListeners(0, this.#ending.signal);
  }

  async run(): Promise<RunReport> {
    const nothing = { loads: [], reloads: [], troubles: [] };
    const end = () => this.#ending.abort();
    this.#duty?.stop.addEventListener('abort', end);
    try {
      if ((await this.#store.read()).paused) return { ...nothing, outcome: 'paused' };
      await this.#lease.acquire();
      return await this.#load();
    } catch (error) {
      if (!(error instanceof LeaseTaken)) throw error;
      return { ...nothing, outcome: 'streaming' };
    } finally {
      this.#duty?.stop.removeEventListener('abort', end);
    }
  }

  async #load(): Promise<RunReport> {
    const { clock } = this.#ports;
    const before = this.#store.state.tally;
    const tally = structuredClone(before);
    const lanes = this.#lanes(tally);
    const began = clock.now();
    for (let beats = 0; !this.#ending.signal.aborted; beats++) {
      await this.#beat(lanes, tally, beats);
      this.#duty?.onHeartbeat();
      const lagMs = clock.now() - (tally.freshAt ?? began);
      if (this.#duty && beats > 0 && lagMs > this.#settings.maxLatency) {
        this.#ports.log.warn({ lagMs }, LOG_LINES.loaderBehind);
      }
      if (!this.#duty && beats === 0) void this.#allDone().then(() => this.#ending.abort());
      await clock.sleep(HEARTBEAT_MS, this.#ending.signal);
    }

    const isHurried = this.#duty?.stop.aborted;
    await Promise.race([this.#allDone(), ...(isHurried ? [clock.sleep(GRACE_MS)] : [])]);
    if (!this.#duty) {
      await this.#chores;
      await this.#tidy(lanes, false);
    }
    try {
      await this.#lease.release((state) => this.#record(state, tally, lanes));
    } finally {
      await lanes.close();
    }
    return this.#report(before, tally);
  }

  #lanes(tally: Tally): Lanes {
    const { skipSchemas, maxColumns } = this.#settings;
    return lanesOf(this.#settings, {
      ...{ tally, ports: this.#ports, table: this.#table },
      rules: { maxColumns, readSchema: schemaReader(skipSchemas) },
      slots: pLimit(FETCHES_AT_ONCE),
      isCongested: () =>
        this.#current.reduce((sum, lane) => sum + lane.bytesInFlight, 0) > MAX_BYTES_IN_FLIGHT,
      checkAssignment: async () => {
        // Not the shared store, whose generation belongs to the heartbeat.
        const { lease } = await openState(this.#settings, this.#ports).read();
        if (lease?.owner !== this.#owner) throw new LeaseTaken();
      },
      report: (fault, line) => this.#troubles.report(fault, line),
    });
  }

  async #allDone(): Promise<void> {
    while (this.#driven.size > 0) await Promise.all(this.#driven.values());
  }

  async #beat(lanes: Lanes, tally: Tally, beats: number): Promise<void> {
    const known = this.#current;
    let found = known;
    await this.#troubles.attempt('source', async () => {
      found = await lanes.current();
    });
    // New lanes wait for the write, which holds the offsets at which they start.
    await this.#troubles.attempt('state', async () => {
      try {
        await this.#lease.update((state) => this.#record(state, tally, lanes));
      } catch (error) {
        if (!(error instanceof LeaseTaken)) throw error;
        this.#isDeposed = true;
      }
      this.#current = found;
    });
    if (this.#isDeposed || this.#store.state.paused) return this.#ending.abort();
    for (const lane of this.#current.filter((it) => !known.includes(it))) {
      this.#driven.set(
        lane,
        this.#drive(lane).finally(() => this.#driven.delete(lane)),
      );
    }
    // Not awaited: a slow statement must not stop the heartbeat.
    if (beats > 0) this.#chores ??= this.#tidy(lanes, beats % BEATS_PER_REFRESH === 0);
  }

  async #tidy(lanes: Lanes, refreshes: boolean): Promise<void> {
    if (refreshes) await this.#troubles.attempt('table', () => this.#table.refresh());
    await this.#troubles.attempt('views', () => this.#table.keepViews(this.#store.state.oldTable));
    await lanes.publishProgress();
    this.#chores = undefined;
  }

  async #drive(lane: Lane): Promise<void> {
    const { clock, log } = this.#ports;
    const { signal } = this.#ending;
    const stops = (isDrained: boolean) =>
      signal.aborted || !this.#current.includes(lane) || (isDrained && !this.#duty);
    for (let isDrained = false; !stops(isDrained); ) {
      try {
        isDrained = await lane.session(stops);
      } catch (error) {
        if (error instanceof LeaseTaken) return this.#ending.abort();
        const lasts = lane.failures >= TRIES || !isKind(error, 'unavailable');
        log[lasts ? 'error' : 'warn']({ ...faultOf(error), channel: lane.name }, LOG_LINES.failed);
        if (lasts && !this.#duty) return;
        await clock.sleep(
          Math.min(LONGEST_BACKOFF_MS, 2 ** (lane.failures - 1) * SECOND_MS),
          signal,
        );
      }
    }
  }

  #record(state: SnowplowState, tally: Tally, lanes: Lanes): void {
    tally.behind = lanes.behind();
    const freshAt = Math.min(...this.#current.map((lane) => lane.freshAt ?? Number.NaN));
    if (Number.isFinite(freshAt)) tally.freshAt = freshAt;
    state.tally = structuredClone(tally);
    state.checkedAt = this.#ports.clock.now();
    state.troubles = this.#troubles.beside(this.#current.flatMap(({ fault }) => fault ?? []));
  }

  #report(before: Tally, after: Tally): RunReport {
    const { state } = this.#store;
    const sliceRows = rowsOf(after);
    const load = {
      ...{ slice: this.#settings.table[2], action: 'append', sliceRows },
      reason: `from ${topicOf(this.#settings)}`,
      rows: sliceRows - rowsOf(before),
      badRows: after.badRows - before.badRows,
    };
    return {
      outcome: state.paused ? 'paused' : state.troubles.length > 0 ? 'failed' : 'finished',
      loads: load.rows > 0 || load.badRows > 0 ? [load] : [],
      reloads: [],
      troubles: failing(state.troubles),
    };
  }
}
