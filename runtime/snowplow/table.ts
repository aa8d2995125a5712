import pLimit from 'p-limit';
import type { Snowplow } from '../../model/kinds/snowplow/settings.ts';
import type { ObjectName } from '../../model/names.ts';
import { FirnError, isKind, messageOf } from '../core/errors.ts';
import { describeTable, runAll, Sql } from '../ports/sql.ts';
import { updateViews } from '../ports/views.ts';
import { TableLayout } from './layout.ts';
import type { SnowplowPorts } from './ports.ts';
import { eventsTableSql } from './statements.ts';

/** The events table, which grows with the events. */
export class EventsTable {
  readonly sql: ReturnType<typeof eventsTableSql>;
  readonly #settings: Snowplow;
  readonly #ports: SnowplowPorts;
  readonly #oneAtATime = pLimit(1);
  #layout: TableLayout | undefined;
  #layoutOfViews: TableLayout | undefined;

  constructor(settings: Snowplow, ports: SnowplowPorts) {
    this.sql = eventsTableSql(settings, ports);
    this.#settings = settings;
    this.#ports = ports;
  }

  /** The same object until the columns change. Undefined unless the table can be loaded. */
  get layout(): TableLayout | undefined {
    return this.#layout;
  }

  /** Undefined if there is no such table. */
  describe(table = this.sql.table): Promise<TableLayout | undefined> {
    const { database, eventsDialect } = this.#ports;
    return database.connect(async (connection) => {
      try {
        return new TableLayout(await describeTable(connection, database.dialect, new Sql(table)));
      } catch (error) {
        if (eventsDialect.isAbsent(error)) return undefined;
        throw error;
      }
    });
  }

  /** Throws unless the table has every atomic column. */
  ensureLoadable(layout: TableLayout | undefined): asserts layout {
    const { table, name } = this.#settings;
    const missing = layout?.missing.map((column) => column.name);
    if (missing?.length === 0) return;
    const message = missing
      ? `${table.join('.')} lacks ${missing.slice(0, 5).join(', ')}${missing.length > 5 ? ' and more' : ''}`
      : `${table.join('.')} exists, and the loader's role cannot see it`;
    throw new FirnError('refused', message, `run \`firn migrate ${name}\``);
  }

  async change(statements: readonly string[]): Promise<void> {
    await runAll(this.#ports.database, statements).catch((error: unknown) => {
      if (!(error instanceof FirnError) || error.kind === 'unavailable') throw error;
      const remedy = `the loader's role must own the table; \`firn migrate ${this.#settings.name}\` prints the grants`;
      throw new FirnError(error.kind, messageOf(error), remedy, { cause: error });
    });
  }

  async #reread(): Promise<TableLayout> {
    let layout = await this.describe();
    if (!layout) {
      await this.change(this.sql.create());
      layout = await this.describe();
    }
    if (!layout?.equals(this.#layout)) this.#layout = undefined;
    this.ensureLoadable(layout);
    this.#layout ??= layout;
    return this.#layout;
  }

  /** Returns the layout, and creates the table if it is missing. */
  async ready(): Promise<TableLayout> {
    return this.#layout ?? this.#oneAtATime(() => this.#layout ?? this.#reread());
  }

  /** Rereads the layout, to pick up changes that others have made. */
  refresh(): Promise<TableLayout> {
    return this.#oneAtATime(() => this.#reread());
  }

  /** Adds columns, unless the table has changed since `seenIn`: it may then have no room for them. */
  addColumns(columns: readonly string[], seenIn: TableLayout): Promise<void> {
    return this.#oneAtATime(async () => {
      if ((await this.#reread()) !== seenIn) return;
      const typeOf = (name: string) =>
        name.startsWith('contexts_') ? 'contexts' : 'unstruct_event';
      await this.change(columns.map((name) => this.sql.addColumn(name, typeOf(name))));
      await this.#reread();
    });
  }

  /** Tries an ALTER that changes nothing. */
  isAlterable(): Promise<boolean> {
    return runAll(this.#ports.database, [this.sql.addColumn('event_id', 'uuid')]).then(
      () => true,
      (error: unknown) => (isKind(error, 'denied') ? false : Promise.reject(error)),
    );
  }

  /** Brings the views up to date if the columns have changed since it last did. */
  async refreshViews(oldTable: ObjectName | null): Promise<void> {
    const layout = this.#layout;
    if (!layout || layout === this.#layoutOfViews) return;
    const old = oldTable && (await this.describe(this.sql.nameOf(oldTable)));
    await updateViews(this.#ports.database, [
      this.sql.deduplicatedView(layout),
      ...(oldTable && old ? [this.sql.oldAndNewView(layout, { name: oldTable, layout: old })] : []),
    ]);
    this.#layoutOfViews = layout;
  }
}
