import type { HistoryType } from '../../../model/kinds/history/config.ts';

/** The column that holds every value of a type. */
export interface Column {
  readonly type: HistoryType;
  /** A record's own fields; cut off where a type is recursive. */
  readonly fields?: readonly SchemaField[];
}

export interface SchemaField extends Column {
  readonly name: string;
}

export interface Decoded {
  /** One line of JSON. A key may be a scalar. */
  readonly json: string;
  /** The top-level fields; the same array for every message of one schema and message type. */
  readonly fields: readonly SchemaField[];
  /** Protobuf cannot tell a 0 or an empty text from a field that was never set. */
  readonly zeroIsUnset?: boolean | undefined;
}

export const NO_FIELDS: readonly SchemaField[] = [];

export const fieldOf = (name: string, { type, fields }: Column): SchemaField =>
  fields ? { name, type, fields } : { name, type };
