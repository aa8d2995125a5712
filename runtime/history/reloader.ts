import type { History } from '../../model/kinds/history/settings.ts';
import { DAY_MS, SECOND_MS } from '../../model/time.ts';
import type { Lease } from '../core/lease.ts';
import type { RunOptions } from '../core/pipeline.ts';
import { deleteCopies } from './backfill/files.ts';
import type { HistoryPorts } from './ports.ts';
import { advanceReload } from './reload.ts';
import { type HistoryReload, type HistoryState, openReloads } from './state.ts';

const POLL_MS = 15 * SECOND_MS;
const RENEWAL_MS = 30 * SECOND_MS;
const FINISHED_RELOADS_KEPT = 20;

/** Runs the work, records its failure under a table's name, and says whether it succeeded. */
type Attempt = (table: string, work: () => Promise<void>) => Promise<boolean>;

function storeReload(state: HistoryState, table: string, next: HistoryReload): void {
  // A reload that was cancelled meanwhile stays cancelled.
  state.reloads = state.reloads.map((it) => (it.id === next.id && !it.cancelled ? next : it));
  const summary = state.tables[table];
  // A forced reload has accepted the archive as it is.
  if (summary && next.force && next.done.includes(table))
    Object.assign(summary, { files: 0, needsRecount: true });
  const finished = state.reloads.filter(({ finishedAt }) => finishedAt !== undefined);
  state.reloads = [...finished.slice(-FINISHED_RELOADS_KEPT), ...openReloads(state)];
}

/** Advances the open reloads as far as one run can. */
export class Reloader {
  readonly #settings: History;
  readonly #ports: HistoryPorts;
  readonly #lease: Lease<HistoryState>;
  readonly #isManual: boolean;
  readonly #deadline: number;
  /** Copying files gets half of the run, which leaves the consumer time to keep up. */
  readonly #copyingEnds: number;
  #renewedAt: number;

  constructor(settings: History, ports: HistoryPorts, lease: Lease<HistoryState>, run: RunOptions) {
    this.#settings = settings;
    this.#ports = ports;
    this.#lease = lease;
    this.#isManual = run.trigger === 'manual';
    this.#deadline = run.deadline ?? Infinity;
    this.#renewedAt = ports.clock.now();
    this.#copyingEnds = (this.#renewedAt + this.#deadline) / 2;
  }

  async #mayGoOn(until: number): Promise<boolean> {
    const now = this.#ports.clock.now();
    if (now >= this.#renewedAt + RENEWAL_MS) {
      await this.#lease.update(() => undefined);
      this.#renewedAt = now;
    }
    return now < until && !this.#lease.state.paused;
  }

  /** Says whether this run should take another step. */
  async #step(reload: HistoryReload, table: string): Promise<boolean> {
    const { reload: next, ...step } = await advanceReload(this.#settings, this.#ports, reload, {
      archivedFiles: this.#lease.state.tables[table]?.files ?? 0,
      mayGoOn: async () =>
        (await this.#mayGoOn(this.#copyingEnds)) &&
        openReloads(this.#lease.state)[0]?.id === reload.id,
    });
    await this.#lease.update((state) => storeReload(state, table, next));
    if (step.error) throw step.error;
    // On a schedule the next wake-up continues, and the other tables are read meanwhile.
    if (step.waiting && (!this.#isManual || step.isCopying)) return false;
    if (step.waiting) await this.#ports.clock.sleep(POLL_MS);
    return true;
  }

  async advance(attempt: Attempt): Promise<void> {
    let canAdvance = true;
    while (canAdvance && this.#ports.clock.now() < this.#deadline) {
      const [reload] = openReloads(this.#lease.state);
      if (!reload) return;
      const [table = ''] = reload.tables;
      const succeeded = await attempt(table, async () => {
        canAdvance = await this.#step(reload, table);
      });
      canAdvance &&= succeeded;
    }
  }

  /** Copies hold events, so they are also looked for daily, in case a lost state forgot a reload. */
  async cleanUp(): Promise<number | undefined> {
    const { archive, clock } = this.#ports;
    const { state } = this.#lease;
    const now = clock.now();
    const cleanedAt = state.copiesDeletedAt ?? -Infinity;
    const hasEnded = state.reloads.some(({ finishedAt = -Infinity }) => finishedAt >= cleanedAt);
    if (!hasEnded && Math.abs(now - cleanedAt) < DAY_MS) return undefined;
    const reloading = openReloads(state)[0]?.tables[0];
    const isDone = await deleteCopies(archive, reloading, () => this.#mayGoOn(this.#deadline));
    return isDone ? now : undefined;
  }
}
