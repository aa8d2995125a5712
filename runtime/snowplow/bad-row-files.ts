import { LOG_LINES } from '../../model/log-lines.ts';
import { isoDate } from '../../model/time.ts';
import type { Fault } from '../core/errors.ts';
import type { BadRow } from './bad-rows.ts';
import type { KeptRows, SnowplowPorts } from './ports.ts';
import type { MessageBatch } from './reader.ts';

type BatchLabel = Pick<MessageBatch, 'label' | 'time'>;
type Ports = Pick<SnowplowPorts, 'archive' | 'log'>;

/** A batch that is read again with the same bounds has the same file. */
const fileOf = (folder: string, { label, time }: BatchLabel): string =>
  `${folder}/${isoDate(time)}/${label}.jsonl`;

export async function writeBadRows(
  { archive, log }: Ports,
  batch: BatchLabel,
  bad: readonly BadRow[],
): Promise<void> {
  if (bad.length === 0) return;
  const file = fileOf('bad-rows', batch);
  await archive.create(file, Buffer.concat(bad.map((row) => Buffer.from(row.bad))), {});
  log.warn({ rows: bad.length, file, first: bad[0]?.reason }, LOG_LINES.badRows);
}

/** Snowflake does not say which rows it skipped, so each batch that may have one is kept whole. */
export async function writeRejectedBatches(
  { archive }: Ports,
  batches: readonly (BatchLabel & { kept: KeptRows })[],
): Promise<void> {
  for (const batch of batches) {
    if (batch.kept.bytes === 0) continue;
    await archive.create(fileOf('rejected', batch), await batch.kept.read(), {});
  }
}

export const rejectedRowsFault = (
  rows: number,
  channel: string,
  why: string | undefined,
): Fault => ({
  message: `Snowflake rejected ${rows} of the rows sent on ${channel}${why ? `: ${why}` : ''}`,
  remedy: 'their batches are under rejected/ in the bucket; see "Rows rejected" in docs/runbook.md',
});
