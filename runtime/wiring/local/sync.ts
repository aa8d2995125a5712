import { randomUUID } from 'node:crypto';
import { type Sync, syncNames } from '../../../model/kinds/sync/settings.ts';
import { googleNames } from '../../../model/names.ts';
import { createLedger, duckdbDatabase } from '../../adapters/local/duckdb/database.ts';
import { TableFiles } from '../../adapters/local/files/table-files.ts';
import { StagedFolders } from '../../adapters/local/staged-folders.ts';
import { duckdbSinks } from '../../adapters/local/sync/dialects.ts';
import { FolderObject } from '../../adapters/local/sync/folder-object.ts';
import type { Workspace } from '../../adapters/local/workspace.ts';
import type { Clock } from '../../core/clock.ts';
import type { Log } from '../../core/log.ts';
import { updateViews } from '../../ports/views.ts';
import type { SyncPorts } from '../../sync/ports.ts';
import { mayRead } from '../../sync/selection.ts';
import { syncWarehouse } from '../../sync/sink.ts';

export function localSyncPorts(
  settings: Sync,
  workspace: Workspace,
  { clock, log }: { clock: Clock; log: Log },
): SyncPorts {
  const { project, dataset, table } = settings.source;
  const names = syncNames(settings);
  const database = duckdbDatabase(workspace.warehouse, createLedger(names));
  const staged = new StagedFolders(
    workspace.path('buckets', names.stagingBucket, names.stagingPrefix),
    false,
  );
  const source = new FolderObject({
    table,
    staged,
    reading: { flatten: settings.flatten, isRead: (name) => mayRead(settings, name) },
    tables: new TableFiles(workspace.path('bigquery', project, dataset), log),
    schemaFile: workspace.path('bigquery', project, dataset, `${table}.schema.json`),
    temporaryFolder: workspace.path('.firn', 'temporary'),
  });
  return {
    ...{ source, database, clock, log },
    stateBucket: workspace.bucket(googleNames(settings.deployment).stateBucket),
    stagingBucket: workspace.bucket(names.stagingBucket),
    landing: staged,
    warehouse: syncWarehouse(settings, database, duckdbSinks, (folders) => staged.rows(folders)),
    sinkDialect: duckdbSinks,
    updateViews: (views) => updateViews(database, views),
    // A folder has no location, grant or pipe to look into.
    checkEnvironment: () => Promise.resolve(),
    newId: randomUUID,
    leaseMs: 0,
  };
}
