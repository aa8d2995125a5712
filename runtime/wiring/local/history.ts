import { type History, historyNames } from '../../../model/kinds/history/settings.ts';
import { FolderArchive } from '../../adapters/local/folder-archive.ts';
import { LocalDataset } from '../../adapters/local/history/dataset.ts';
import { FolderRegistry } from '../../adapters/local/history/folder-registry.ts';
import type { Workspace } from '../../adapters/local/workspace.ts';
import type { HistoryPorts } from '../../history/ports.ts';
import { type ClockAndLog, localWorkerPorts } from './shared.ts';

export function localHistoryPorts(
  settings: History,
  workspace: Workspace,
  { clock, log }: ClockAndLog,
): HistoryPorts {
  const { archiveBucket } = historyNames(settings);
  const archive = new FolderArchive(workspace.path('buckets', archiveBucket), clock);
  const dataset = new LocalDataset(settings, workspace.warehouse, archive, clock);
  return {
    ...localWorkerPorts(settings.deployment, workspace, { clock, log }),
    topics: workspace.topics(log),
    registry: settings.schemaRegistry && new FolderRegistry(workspace.path('schemas')),
    archive,
    transfers: dataset,
    tables: dataset,
  };
}
