import type { HistoryColumn, HistoryTopic } from './config.ts';
import { actionOn, type Field } from './fields.ts';

/** The columns that every table has. */
export const STANDARD_COLUMNS = {
  timestamp: 'TIMESTAMP',
  payload: 'JSON',
  kafka_topic: 'STRING',
  kafka_partition: 'INTEGER',
  kafka_offset: 'INTEGER',
} as const;

export const COLUMN_NAME = /^[A-Za-z]\w{0,127}$/;

/** Debezium's letter for the change: c, u, d, r for a snapshot, or t for a truncation. */
export const OPERATION_COLUMN: HistoryColumn = {
  name: 'cdc_op',
  type: 'STRING',
  from: 'envelope',
  path: 'op',
};

/** Debezium's is the database's own time of the change, in milliseconds. */
export const timeFieldOf = ({ envelope, timeField }: HistoryTopic): Field & { path: string } =>
  envelope ? { from: 'envelope', path: 'source.ts_ms' } : { from: 'value', path: timeField };

export const fieldOfColumn = ({ name, from = 'value', path }: HistoryColumn): Field => ({
  from,
  path: path ?? (from === 'key' ? undefined : name),
});

/** A column cannot be removed or retyped, so it stays if its field is later left out or hashed. */
export function staysEmpty(topic: HistoryTopic, column: HistoryColumn): boolean {
  const action = actionOn(topic, fieldOfColumn(column));
  return action === 'hash' ? !['STRING', 'JSON'].includes(column.type) : action === 'exclude';
}

/** The typed columns that the config gives a table. */
export const declaredColumns = ({ envelope, columns }: HistoryTopic): HistoryColumn[] =>
  envelope === 'debezium' ? [OPERATION_COLUMN, ...columns] : columns;

export const tableColumns = (topic: HistoryTopic): Pick<HistoryColumn, 'name' | 'type'>[] => [
  ...Object.entries(STANDARD_COLUMNS).map(([name, type]) => ({ name, type })),
  ...declaredColumns(topic).map(({ name, type }) => ({ name, type })),
];
