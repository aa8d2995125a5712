import { z } from 'zod';
import { COLUMN_NAME, declaredColumns, tableColumns } from '../../model/kinds/history/columns.ts';
import {
  HISTORY_TYPES,
  type HistoryColumn,
  type HistoryTopic,
} from '../../model/kinds/history/config.ts';
import { actionOn, fieldOf } from '../../model/kinds/history/fields.ts';
import { FirnError } from '../core/errors.ts';
import type { ArchivedFile } from '../ports/archive.ts';
import { ARCHIVE_FORMAT } from './files.ts';
import type { HistoryPorts } from './ports.ts';
import type { SchemaField } from './schemas/fields.ts';

// Each column that comes from a schema is recorded in the archive, in a file that is named for it.
// So consumers that meet two versions of a schema at once agree, and a reload needs no registry.

/** BigQuery has room for 10,000, but a row of that many is slow to write and to query. */
const MAX_COLUMNS = 1000;

const folderOf = (table: string): string => `columns/${table}/`;

const recordSchema = z.object({
  format: z.literal(ARCHIVE_FORMAT),
  name: z.string().regex(COLUMN_NAME),
  type: z.enum(HISTORY_TYPES),
});

function columnOf(file: ArchivedFile): HistoryColumn {
  const { name, type } = recordSchema.safeParse(file.metadata).data ?? {};
  if (name && type) return { name, type };
  const remedy = 'move it out of the archive, or upgrade Firn if a newer release wrote it';
  throw new FirnError('bad-data', `${file.name} is not a column's record`, remedy);
}

type Ports = Pick<HistoryPorts, 'archive' | 'tables' | 'log'>;

/** The columns that columnsFromSchema gives one table. */
export class SchemaColumns {
  /** A new list with each change. */
  columns: readonly HistoryColumn[] = [];
  readonly #topic: HistoryTopic;
  readonly #ports: Ports;
  /** The columns' names in lower case, as BigQuery compares names. */
  readonly #names: Set<string>;
  /** The fields that have been looked at, as their schemas spell them. */
  readonly #met = new Set<string>();
  readonly #covered = new WeakSet<readonly SchemaField[]>();

  private constructor(topic: HistoryTopic, ports: Ports) {
    this.#topic = topic;
    this.#ports = ports;
    this.#names = new Set(tableColumns(topic).map(({ name }) => name.toLowerCase()));
  }

  /** Also gives the table any column that it lacks. Undefined without the setting. */
  static async open(topic: HistoryTopic, ports: Ports): Promise<SchemaColumns | undefined> {
    if (!topic.columnsFromSchema) return undefined;
    const opened = new SchemaColumns(topic, ports);
    await opened.#use((await ports.archive.list(folderOf(topic.table))).map(columnOf));
    return opened;
  }

  covers(fields: readonly SchemaField[]): boolean {
    if (this.#covered.has(fields)) return true;
    if (!fields.every(({ name }) => this.#met.has(name))) return false;
    this.#covered.add(fields);
    return true;
  }

  /** Records a column for each new field, and then adds it to the table. */
  async add(fields: readonly SchemaField[]): Promise<void> {
    const { archive, log } = this.#ports;
    const { table } = this.#topic;
    const added = new Map<string, HistoryColumn>();
    const passedOver: string[] = [];
    for (const { name, type } of fields) {
      const id = name.toLowerCase();
      const action = actionOn(this.#topic, fieldOf(name));
      const taken = added.get(id) ?? this.columns.find((it) => it.name.toLowerCase() === id);
      if (taken && taken.name !== name) passedOver.push(name);
      if (taken || this.#names.has(id) || action === 'exclude') continue;
      if (!COLUMN_NAME.test(name) || this.columns.length + added.size >= MAX_COLUMNS) {
        passedOver.push(name);
        continue;
      }
      const record = { name, type: action === 'hash' && type !== 'JSON' ? 'STRING' : type };
      const metadata = { format: ARCHIVE_FORMAT, ...record };
      const file = `${folderOf(table)}${id}.jsonl`;
      added.set(id, columnOf(await archive.create(file, Buffer.from('\n'), metadata)));
    }
    if (passedOver.length > 0)
      log.warn({ table, fields: passedOver.slice(0, 20) }, 'fields that are only in payload');
    if (added.size > 0) await this.#use([...added.values()]);
    for (const { name } of fields) this.#met.add(name);
  }

  /** The table gets a column before any row has it, since a transfer fails on an unknown one. */
  async #use(columns: readonly HistoryColumn[]): Promise<void> {
    const recorded = [
      ...this.columns,
      ...columns.filter(({ name }) => !this.#names.has(name.toLowerCase())),
    ].sort((a, b) => (a.name < b.name ? -1 : 1));
    await this.#ensureInTable([...declaredColumns(this.#topic), ...this.columns, ...columns]);
    for (const { name } of columns) this.#names.add(name.toLowerCase());
    this.columns = recorded;
  }

  async #ensureInTable(wanted: readonly HistoryColumn[]): Promise<void> {
    const { tables, log } = this.#ports;
    const { table } = this.#topic;
    const actual = Object.entries(await tables.columns(table));
    const types = new Map(actual.map(([name, type]) => [name.toLowerCase(), type]));
    const missing: HistoryColumn[] = [];
    for (const column of wanted) {
      const { name, type } = column;
      const found = types.get(name.toLowerCase());
      if (found === undefined) missing.push(column);
      else if (found !== type) {
        throw new FirnError(
          'refused',
          `${table}.${name} is ${found}, and its config or schema makes it ${type}`,
          'give a column of the config another name, or drop a column that was added by hand',
        );
      }
      types.set(name.toLowerCase(), type);
    }
    if (missing.length === 0) return;
    await tables.addColumns(table, missing);
    log.info({ table, columns: missing.map(({ name }) => name) }, 'columns added');
  }
}
