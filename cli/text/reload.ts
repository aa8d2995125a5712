import type { ReloadReport } from '../../runtime/core/capabilities.ts';
import { formatCount } from './output.ts';

export function reloadLine(reload: ReloadReport): string {
  const { id, type, from, to, finishedAt, cancelled, reloaded, held, missing, unfit = [] } = reload;
  const progress = finishedAt ? 'finished' : 'open';
  const scope = [type, from && `from ${from}`, to && `to ${to}`].filter(Boolean).join(' ');
  return [
    `reload ${id} (${scope || 'everything'}): ${cancelled ? 'cancelled' : progress}, ${formatCount(reloaded, 'table')} reloaded`,
    held.length > 0 && `held: ${held.join(', ')}`,
    missing.length > 0 && `no longer in the source, and kept: ${missing.join(', ')}`,
    ...unfit.map(
      ({ table, values, columns }) =>
        `${formatCount(values, 'value')} of ${table} did not fit and became null${columns.length > 0 ? ` (${columns.join(', ')})` : ''}`,
    ),
  ]
    .filter(Boolean)
    .join('; ');
}
