import { randomUUID } from 'node:crypto';
import { type History, historyNames } from '../../../model/kinds/history/settings.ts';
import { googleNames } from '../../../model/names.ts';
import { FolderArchive } from '../../adapters/local/folder-archive.ts';
import { LocalDataset } from '../../adapters/local/history/dataset.ts';
import type { Workspace } from '../../adapters/local/workspace.ts';
import type { Clock } from '../../core/clock.ts';
import type { Log } from '../../core/log.ts';
import type { HistoryPorts } from '../../history/ports.ts';

export function localHistoryPorts(
  settings: History,
  workspace: Workspace,
  { clock, log }: { clock: Clock; log: Log },
): HistoryPorts {
  const archive = new FolderArchive(
    workspace.path('buckets', historyNames(settings).archiveBucket),
    clock,
  );
  const dataset = new LocalDataset(settings, workspace.warehouse, archive, clock);
  return {
    topics: workspace.topics(log),
    ...{ archive, clock, log, transfers: dataset, tables: dataset },
    stateBucket: workspace.bucket(googleNames(settings.deployment).stateBucket),
    newId: randomUUID,
    leaseMs: 0,
  };
}
