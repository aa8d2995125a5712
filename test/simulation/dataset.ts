import { sliceOfTable } from '../../model/kinds/ga4/export-types.ts';
import { DAY_MS, MINUTE_MS } from '../../model/time.ts';
import { FirnError } from '../../runtime/core/errors.ts';
import { sliceName } from '../../runtime/ga4/slices.ts';

const COMMIT_LAG_MS = 5 * MINUTE_MS;

/**
 * The source's tables. A row is a number, and equal numbers are identical rows. Each time a table
 * is written anew it starts an edition, which streaming only ever extends.
 */
export class Dataset {
  tables = new Map();
  /** By slice, oldest first. */
  editions = new Map();
  timeTravelMs = 7 * DAY_MS;
  refusesAppends = false;
  rowBytes = 1000;
  #clock;

  constructor(clock) {
    this.#clock = clock;
  }

  /** A load job: the rows replace the table's, and none is buffered. */
  write(name, values, { keepCreationTime = false } = {}) {
    const now = this.#clock.now();
    const createdAt = (keepCreationTime && this.tables.get(name)?.createdAt) || now;
    const rows = values.map((value) => ({ value, committedAt: now, flushedAt: now, shownAt: now }));
    const table = { createdAt, writtenAt: now, written: rows.length, rows };
    this.tables.set(name, table);
    const slice = sliceOfTable(name) && sliceName(sliceOfTable(name));
    if (slice) this.editions.set(slice, [...(this.editions.get(slice) ?? []), table]);
  }

  /** `hiddenMs` is how long APPENDS takes to show the rows. */
  stream(name, values, { bufferedMs = 30 * MINUTE_MS, hiddenMs = 0 } = {}) {
    if (!this.tables.has(name)) this.write(name, []);
    const { rows } = this.tables.get(name);
    const now = this.#clock.now();
    const flushedAt = Math.max(now + bufferedMs, rows.at(-1)?.flushedAt ?? 0);
    for (const value of values) {
      rows.push({ value, committedAt: now, flushedAt, shownAt: now + hiddenMs });
    }
  }

  drop(name) {
    this.tables.delete(name);
  }

  values(name) {
    return this.tables.get(name).rows.map(({ value }) => value);
  }

  describe(name) {
    const table = this.tables.get(name);
    if (!table) return undefined;
    const now = this.#clock.now();
    const flushed = table.rows.filter(({ flushedAt }) => flushedAt <= now);
    return {
      name,
      version: {
        createdAt: table.createdAt,
        modifiedAt: flushed.at(-1)?.flushedAt ?? table.writtenAt,
        rows: flushed.length,
        bytes: flushed.length * this.rowBytes,
      },
      streaming: flushed.length < table.rows.length,
      readableUntil: now - COMMIT_LAG_MS,
    };
  }

  #rows(name) {
    if (!this.tables.has(name)) throw new FirnError('not-found', `Not found: ${name}`, '');
    return this.tables.get(name).rows;
  }

  read(name, read) {
    const rows = this.#rows(name);
    const now = this.#clock.now();
    if (read.by === 'extract') return rows.filter(({ flushedAt }) => flushedAt <= now);
    if (read.by === 'query') return rows;
    const start = read.from ?? this.tables.get(name).createdAt;
    if (this.refusesAppends || start < now - this.timeTravelMs || read.until > now) {
      throw new FirnError('refused', 'APPENDS is refused', '');
    }
    return rows.filter(
      ({ committedAt, shownAt }) =>
        committedAt >= start && committedAt < read.until && shownAt <= now,
    );
  }

  countUntil(name, until) {
    const since = this.read(name, { by: 'appends', from: until, until: this.#clock.now() });
    return this.#rows(name).length - since.length;
  }
}
