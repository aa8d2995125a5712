import type { ObjectName } from '../../model/names.ts';
import { type Connection, type Database, joinSql, type Sql, sql } from '../ports/sql.ts';
import type { Landing } from './warehouse.ts';

/** Loads files into the landing table. Their names are relative to the staging prefix. */
export type CopyFiles = (connection: Connection, files: readonly string[]) => Promise<void>;

/** The table that a pipe fills, where a row may arrive late, twice or never. */
export class LandingTable implements Landing {
  readonly #database: Database;
  readonly #copy: CopyFiles;
  readonly #table: Sql;
  readonly #run: Sql;
  readonly #folder: Sql;
  readonly #file: Sql;

  constructor(database: Database, name: ObjectName, copy: CopyFiles) {
    const { dialect } = database;
    this.#database = database;
    this.#copy = copy;
    this.#table = dialect.table(name);
    // Matched by pattern, because a pipe and a COPY may report different prefixes for one file.
    this.#run = dialect.firstMatch(sql`"FILE_NAME"`, sql`'run=[^/]+'`);
    this.#folder = dialect.firstMatch(sql`"FILE_NAME"`, sql`'run=[^/]+/attempt=[0-9]+'`);
    this.#file = dialect.firstMatch(sql`"FILE_NAME"`, sql`'run=.+'`);
  }

  #from(folders: readonly string[]): Sql {
    return sql`FROM ${this.#table} WHERE ${this.#folder} IN (${joinSql(folders)})`;
  }

  /** Distinct by file and row number, never by content: identical rows are real. */
  rows(folders: readonly string[]): Sql {
    return sql`SELECT "RAW" AS raw, ${this.#folder} AS folder ${this.#from(folders)}
      QUALIFY ROW_NUMBER() OVER (PARTITION BY ${this.#file}, "FILE_ROW" ORDER BY "FILE_ROW") = 1`;
  }

  async count(folders: readonly string[]): Promise<Map<string, number>> {
    const rows = await this.#database.connect((connection) =>
      connection.query(sql`SELECT "FOLDER", COUNT(*) AS "LANDED" FROM (
        SELECT DISTINCT ${this.#folder} AS "FOLDER", ${this.#file} AS "FILE", "FILE_ROW"
        ${this.#from(folders)}) AS landed GROUP BY "FOLDER"`),
    );
    return new Map(rows.map((row) => [String(row.FOLDER), Number(row.LANDED)]));
  }

  reload(folders: readonly string[], files: readonly string[]): Promise<void> {
    return this.#database.connect(async (connection) => {
      // The pipe may have read a file that BigQuery then wrote again, in another order.
      if (folders.length > 0) await connection.execute(sql`DELETE ${this.#from(folders)}`);
      await this.#copy(connection, files);
    });
  }

  async sweep(liveRunIds: readonly string[]): Promise<void> {
    const live = joinSql(liveRunIds.map((id) => `run=${id}`));
    const filter =
      liveRunIds.length > 0 ? sql` WHERE COALESCE(${this.#run}, '') NOT IN (${live})` : sql``;
    await this.#database.connect((connection) =>
      connection.execute(sql`DELETE FROM ${this.#table}${filter}`),
    );
  }
}
