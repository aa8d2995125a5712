import { ATOMIC_COLUMNS, EVENT_FIELDS } from '../../model/kinds/snowplow/fields.ts';
import type { DescribedColumn } from '../ports/sql.ts';

/** Snowflake describes a VARCHAR that was given no length as at least this long. */
const UNLIMITED_LENGTH = 16_777_216;

/** An events table's columns at one moment. */
export class TableLayout {
  /** By name in lower case, in the table's order. */
  readonly columns: ReadonlyMap<string, DescribedColumn>;
  /** The most characters that each field of the TSV may have. */
  readonly lengths: readonly number[];

  constructor(described: readonly DescribedColumn[]) {
    this.columns = new Map(described.map((column) => [column.name.toLowerCase(), column]));
    this.lengths = EVENT_FIELDS.map(({ name }) => {
      const length = /^(?:VAR)?CHAR\((\d+)\)/.exec(this.columns.get(name)?.type ?? '')?.[1];
      return Number(length ?? UNLIMITED_LENGTH);
    });
  }

  /** The layout as it will be once the table has every atomic column. */
  static completed(layout = new TableLayout([])): TableLayout {
    const added = layout.missing.map(({ name }) => ({ name: name.toUpperCase(), type: '' }));
    return new TableLayout([...layout.columns.values(), ...added]);
  }

  /** The atomic columns that the table lacks. Snowflake would silently drop their values. */
  get missing() {
    return ATOMIC_COLUMNS.filter(({ name }) => !this.columns.has(name));
  }

  /** The fields whose columns have a maximum length. */
  get limited(): string[] {
    const isLimited = (at: number) => Number(this.lengths[at]) < UNLIMITED_LENGTH;
    return EVENT_FIELDS.flatMap(({ name }, at) => (isLimited(at) ? [name] : []));
  }

  equals(other: TableLayout | undefined): boolean {
    return JSON.stringify([...this.columns]) === JSON.stringify([...(other?.columns ?? [])]);
  }
}
