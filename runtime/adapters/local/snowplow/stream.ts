import { mkdir, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { ObjectName } from '../../../../model/names.ts';
import { duckdbString } from '../../../../model/quoting.ts';
import { messageOf } from '../../../core/errors.ts';
import { type Database, type Row, Sql, sql, transaction } from '../../../ports/sql.ts';
import { keptCopy } from '../../../snowplow/kept-rows.ts';
import type { TableLayout } from '../../../snowplow/layout.ts';
import type { Channel, EventsDialect, StreamingIngest } from '../../../snowplow/ports.ts';
import { duckdbDialect } from '../duckdb/dialect.ts';
import { fileLiteral } from '../duckdb/instance.ts';
import { duckdbViews } from '../duckdb/views.ts';

export const CREATE_CHANNELS =
  'CREATE TABLE IF NOT EXISTS _firn.channels (target VARCHAR, name VARCHAR, token VARCHAR, PRIMARY KEY (target, name))';

export const duckdbEvents: EventsDialect = {
  types: {
    text: 'VARCHAR',
    uuid: 'VARCHAR',
    timestamp: 'TIMESTAMP',
    integer: 'INTEGER',
    double: 'DOUBLE',
    money: 'DECIMAL(18,2)',
    boolean: 'BOOLEAN',
    contexts: 'JSON',
    unstruct_event: 'JSON',
  },
  isAbsent: (error) => /^Catalog Error: .* does not exist/.test(messageOf(error)),
  createView: duckdbViews.createView,
  dropTokens: ([, , name]) => `DELETE FROM _firn.channels WHERE target = ${duckdbString(name)}`,
  grantToReaders: () => [],
  grant: () => [],
};

/** DuckDB stands in for Snowpipe Streaming. A batch and its token commit in one transaction. */
export class LocalStream implements StreamingIngest {
  readonly keepsTokens = true;
  readonly #database: Database;
  readonly #table: ObjectName;
  readonly #scratch: string;
  readonly #opened = new Set<string>();

  /** `scratch` is a folder for batch files, which nothing else may use. */
  constructor(database: Database, table: ObjectName, scratch: string) {
    this.#database = database;
    this.#table = table;
    this.#scratch = scratch;
  }

  #query(statement: Sql): Promise<Row[]> {
    return this.#database.connect((connection) => connection.query(statement));
  }

  async channels(): Promise<string[]> {
    const target = this.#table[2];
    const rows = await this.#query(sql`SELECT name FROM _firn.channels WHERE target = ${target}`);
    return [...new Set([...this.#opened, ...rows.map(({ name }) => String(name))])];
  }

  async open(name: string, layout: TableLayout): Promise<Channel> {
    const target = this.#table[2];
    this.#opened.add(name);
    const status = async () => {
      const [row] = await this.#query(
        sql`SELECT token FROM _firn.channels WHERE target = ${target} AND name = ${name}`,
      );
      return { token: row && String(row.token), errors: 0 };
    };
    const file = path.join(this.#scratch, 'batch.jsonl');
    const columns = [...layout.columns].map(
      ([column, { type }]) => `${duckdbString(column)}: ${duckdbString(type)}`,
    );
    const batch = new Sql(
      `read_ndjson(${fileLiteral(file)}, columns = {${columns.join(', ')}}, hive_partitioning = false)`,
    );
    const append = async (rows: Buffer, token: string) => {
      await mkdir(this.#scratch, { recursive: true });
      await writeFile(file, rows);
      await this.#database.connect((connection) =>
        transaction(connection, async () => {
          await connection.execute(
            sql`INSERT INTO ${duckdbDialect.table(this.#table)} BY NAME FROM ${batch}`,
          );
          await connection.execute(
            sql`INSERT OR REPLACE INTO _firn.channels VALUES (${target}, ${name}, ${token})`,
          );
        }),
      );
      await rm(file);
      return keptCopy(rows);
    };
    return { opened: await status(), append, status };
  }
}
