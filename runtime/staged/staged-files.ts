import { MINUTE_MS, SECOND_MS } from '../../model/time.ts';
import { FirnError, faultOf, isKind, messageOf } from '../core/errors.ts';
import type { ListedObject } from '../ports/bucket.ts';
import type { StagedPorts } from './ports.ts';
import type { PendingLoad } from './warehouse.ts';

const POLL_MS = 15 * SECOND_MS;
/** How long an idle pipe gets to be notified of the files; it usually needs a minute. */
const IDLE_PIPE_WAIT_MS = 2 * MINUTE_MS;
const BUSY_PIPE_WAIT_MS = 8 * MINUTE_MS;

const withRows = (loads: readonly PendingLoad[]) => loads.filter(({ entry }) => entry.rows > 0);

/** The staged files of some loads, and the two ways of getting them into the landing table. */
export class StagedFiles {
  readonly #ports: StagedPorts;
  readonly #prefix: string;
  readonly #listings = new Map<string, ListedObject[]>();

  constructor(ports: StagedPorts, stagingPrefix: string) {
    this.#ports = ports;
    this.#prefix = stagingPrefix;
  }

  async #files(loads: readonly PendingLoad[]): Promise<ListedObject[]> {
    const files: ListedObject[] = [];
    for (const { folder } of loads) {
      const listed =
        this.#listings.get(folder) ??
        (await this.#ports.stagingBucket.list(`${this.#prefix}${folder}/`));
      this.#listings.set(folder, listed);
      // A file of no bytes is not Parquet, and would fail the COPY.
      files.push(...listed.filter(({ bytes }) => bytes > 0));
    }
    return files;
  }

  /** Waits for the pipe to load the files, without waking the warehouse. Returns the pipe's state. */
  async awaitPipe(loads: readonly PendingLoad[], deadline: number): Promise<string | undefined> {
    const { pipe, clock } = this.#ports;
    if (!pipe || withRows(loads).length === 0) return undefined;
    const files = await this.#files(withRows(loads));
    const newest = files.reduce((time, { createdAt }) => Math.max(time, createdAt), 0);
    for (;;) {
      const status = await pipe.status().catch((error: unknown) => {
        if (isKind(error, 'unavailable')) throw error;
        return { state: `UNKNOWN (${messageOf(error)})`, pendingFiles: 0, lastIngestedAt: 0 };
      });
      const idle = status.pendingFiles === 0;
      const caughtUp = idle && (status.lastIngestedAt ?? 0) >= newest;
      const giveUpAt = Math.min(deadline, newest + (idle ? IDLE_PIPE_WAIT_MS : BUSY_PIPE_WAIT_MS));
      if (status.state !== 'RUNNING' || caughtUp || clock.now() >= giveUpAt) return status.state;
      await clock.sleep(POLL_MS);
    }
  }

  /** Loads whatever the pipe missed, skipped or is too slow for. */
  async copyMissing(loads: readonly PendingLoad[]): Promise<void> {
    const { landing, log } = this.#ports;
    const expected = withRows(loads);
    if (expected.length === 0) return;
    const landed = await landing.count(expected.map(({ folder }) => folder)).catch((error) => {
      // An unreadable landing table is no run's fault, so all runs stay in flight.
      const { message, remedy } = faultOf(error);
      throw new FirnError('unavailable', message, remedy, { cause: error });
    });
    const incomplete = expected.filter(({ folder, entry }) => landed.get(folder) !== entry.rows);
    if (incomplete.length === 0) return;
    log.warn(
      { slices: incomplete.map(({ entry }) => entry.slice) },
      'loading files without the pipe',
    );
    const files = await this.#files(incomplete);
    await landing.reload(
      incomplete.map(({ folder }) => folder),
      files.map(({ name }) => name.slice(this.#prefix.length)),
    );
  }
}
