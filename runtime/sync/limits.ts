import prettyBytes from 'pretty-bytes';
import { type Sync, sourceName } from '../../model/kinds/sync/settings.ts';
import { FirnError } from '../core/errors.ts';
import type { SourceObject, TableSize } from './ports.ts';

const formatBytes = (bytes: number) => prettyBytes(bytes, { binary: true });

export function limitError(settings: Sync, { rows, bytes }: TableSize): FirnError | undefined {
  const { maxRows, maxBytes } = settings;
  const refusal = (amount: string, limit: string, key: string) =>
    new FirnError(
      'refused',
      `${sourceName(settings)} gives ${amount}, past the limit of ${limit} for ${settings.name}; nothing was exported`,
      `narrow it with \`fields\` or \`filter\`, or raise ${key}`,
    );
  if (rows > maxRows) return refusal(`${rows} rows`, `${maxRows}`, 'maxRows');
  return bytes > maxBytes
    ? refusal(formatBytes(bytes), formatBytes(maxBytes), 'maxBytes')
    : undefined;
}

/** Returns the source, or throws if it is missing or its metadata rules out a sync. */
export function ensureSyncable(settings: Sync, object: SourceObject | undefined): SourceObject {
  const source = sourceName(settings);
  if (!object) {
    const remedy = 'check `source` in the config; the sink keeps its rows';
    throw new FirnError('not-found', `there is no table or view ${source}`, remedy);
  }
  if (object.kind === 'Drive table') {
    const remedy =
      'move the data into BigQuery, as a scheduled CREATE OR REPLACE TABLE … AS SELECT does, and sync that table';
    throw new FirnError('refused', `${source} has its data in Google Drive`, remedy);
  }
  // Flattening only adds rows. Only the query can tell how much a filter or `fields` leaves.
  const { rows, bytes } = object.version;
  const excess =
    settings.filter === undefined &&
    limitError(settings, { rows, bytes: settings.fields ? 0 : bytes });
  if (excess) throw excess;
  return object;
}
