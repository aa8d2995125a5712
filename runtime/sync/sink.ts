import { type Sync, syncNames } from '../../model/kinds/sync/settings.ts';
import { quoteName } from '../../model/quoting.ts';
import { digestOf } from '../core/digest.ts';
import { FirnError } from '../core/errors.ts';
import { type Connection, type Database, describeTable, Sql, sql } from '../ports/sql.ts';
import { ensureAllRows, type LandedRows, type Sinks, SqlWarehouse } from '../staged/publish.ts';
import type { PendingLoad } from '../staged/warehouse.ts';
import { type SyncColumn, UNTYPED } from './columns.ts';
import type { SinkDialect } from './ports.ts';
import { exportColumnName } from './query.ts';
import { flatteningOf, parseSelection } from './selection.ts';

/** Holds a retyped column's old values until the new ones are committed. No field has such a name. */
const ASIDE = 'firn: retyped ';

/** DESCRIBE adds a default length, and under DEFAULT_DDL_COLLATION a collation. */
const bareType = (type: string) =>
  type.replace(/\s+COLLATE\s.*$/i, '').replace(/^(?!NUMBER|DECIMAL)(\w+)\(\d+\)$/, '$1');

/** A sync's table. It is altered and never replaced, so its grants stay. */
export class SyncTable implements Sinks {
  readonly #settings: Sync;
  readonly #database: Database;
  readonly #dialect: SinkDialect;
  readonly #landedRows: LandedRows;
  readonly #table: Sql;
  /** As the table spells them, which may not be in the case that the source now does. */
  #names: string[] = [];

  constructor(settings: Sync, database: Database, dialect: SinkDialect, landedRows: LandedRows) {
    this.#settings = settings;
    this.#database = database;
    this.#dialect = dialect;
    this.#landedRows = landedRows;
    this.#table = database.dialect.table(syncNames(settings).sink);
  }

  #refusal(message: string): FirnError {
    const remedy = `copy what you need of it, then run \`firn reload ${this.#settings.name} --force\``;
    return new FirnError('refused', `${this.#table.text} ${message}`, remedy);
  }

  #declared(column: SyncColumn): string {
    return `${quoteName(this.#dialect.columnName(column.name))} ${this.#dialect.declaredType(column)}`;
  }

  /** Whether a column is as it is made for a field that has only been null. */
  async #isUntyped(connection: Connection, name: string, type: string): Promise<boolean> {
    if (bareType(type) !== 'VARCHAR') return false;
    const count = `SELECT COUNT(${quoteName(name)}) AS "COUNTED" FROM ${this.#table.text}`;
    const [row] = await connection.query(new Sql(count));
    return Number(row?.COUNTED) === 0;
  }

  async prepare(connection: Connection, [load]: readonly PendingLoad[]): Promise<Sql[]> {
    const selection = parseSelection(load?.entry.detail.marks.own);
    const { columns } = flatteningOf(selection);
    const table = this.#table.text;
    const run = (statement: string) => connection.query(new Sql(statement));
    await run(
      `CREATE TABLE IF NOT EXISTS ${table} (${columns.map((it) => this.#declared(it)).join(', ')})`,
    );
    if (load?.entry.parent === null && !selection.force) {
      const [row] = await run(`SELECT COUNT(*) AS "COUNTED" FROM ${table}`);
      if (Number(row?.COUNTED) > 0) throw this.#refusal('has rows that this sync did not load');
    }

    const described = await describeTable(connection, this.#database.dialect, this.#table);
    const existing = new Map(described.map((it) => [it.name.toLowerCase(), it]));
    const aside = described.map(({ name }) => name).filter((name) => name.startsWith(ASIDE));
    this.#names = [];
    for (const column of columns) {
      const known = existing.get(column.name.toLowerCase());
      const fits =
        known && (column.type === UNTYPED || bareType(known.type) === this.#dialect.type(column));
      this.#names.push(fits ? known.name : this.#dialect.columnName(column.name));
      if (fits) continue;
      if (known) {
        if (!selection.force && !(await this.#isUntyped(connection, known.name, known.type)))
          throw this.#refusal(
            `has ${known.name} as ${known.type}, and the source now gives ${column.type}`,
          );
        const name = ASIDE + digestOf([known, load?.entry.runId]);
        aside.push(name);
        await run(
          `ALTER TABLE ${table} RENAME COLUMN ${quoteName(known.name)} TO ${quoteName(name)}`,
        );
      }
      await run(`ALTER TABLE ${table} ADD COLUMN IF NOT EXISTS ${this.#declared(column)}`);
    }
    for (const statement of this.#dialect.share(table)) await run(statement);
    return aside.map(
      (name) => new Sql(`ALTER TABLE ${table} DROP COLUMN IF EXISTS ${quoteName(name)}`),
    );
  }

  async fill(connection: Connection, [load]: readonly PendingLoad[]): Promise<void> {
    await connection.execute(sql`DELETE FROM ${this.#table}`);
    if (!load || load.entry.rows === 0) return;
    const { columns } = flatteningOf(parseSelection(load.entry.detail.marks.own));
    const names = new Sql(this.#names.map((name) => quoteName(name)).join(', '));
    const values = columns.map((it, at) =>
      this.#dialect.decode('landed.raw', exportColumnName(at), it),
    );
    const keys = columns.map((_, at) => exportColumnName(at));
    const landed = sql`SELECT ${new Sql(this.#dialect.parseRow('raw', keys))} AS raw
      FROM (${this.#landedRows([load.folder])}) AS exported`;
    const inserted = await connection.execute(sql`INSERT INTO ${this.#table} (${names})
      SELECT ${new Sql(values.join(', '))} FROM (${landed}) AS landed`);
    ensureAllRows(load, inserted);
  }
}

export const syncWarehouse = (
  settings: Sync,
  database: Database,
  dialect: SinkDialect,
  landedRows: LandedRows,
) =>
  new SqlWarehouse(
    database,
    syncNames(settings),
    new SyncTable(settings, database, dialect, landedRows),
  );
