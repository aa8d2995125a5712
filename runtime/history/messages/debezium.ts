import { isRecord, type JsonRow } from '../../core/json.ts';
import { InvalidEvent } from '../invalid-event.ts';
import type { SchemaField } from '../schemas/fields.ts';

/** Where an envelope has the table's row. */
export const ROW_IMAGES = ['before', 'after'];

export function ensureEnvelope(value: JsonRow): void {
  if (typeof value.op !== 'string')
    throw new InvalidEvent("not Debezium's envelope, since it has no op; remove envelope");
  // MongoDB's connector sends documents as text, in which no field list could find a field.
  const other = ROW_IMAGES.find((image) => value[image] != null && !isRecord(value[image]));
  if (other) throw new InvalidEvent(`the envelope's ${other} is not a record; remove envelope`);
}

/** The row as the change left it, or for a delete as it was. */
export const changedRow = (envelope: JsonRow | null): unknown =>
  envelope?.after ?? envelope?.before ?? null;

export const rowFields = (fields: readonly SchemaField[]): readonly SchemaField[] =>
  fields.find(({ name }) => name === 'after')?.fields ?? [];
