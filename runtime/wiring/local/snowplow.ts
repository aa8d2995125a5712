import { randomUUID } from 'node:crypto';
import { type Snowplow, snowplowNames } from '../../../model/kinds/snowplow/settings.ts';
import { googleNames } from '../../../model/names.ts';
import { duckdbDatabase } from '../../adapters/local/duckdb/database.ts';
import { FolderArchive } from '../../adapters/local/folder-archive.ts';
import {
  CREATE_CHANNELS,
  duckdbEvents,
  LocalStream,
} from '../../adapters/local/snowplow/stream.ts';
import type { Workspace } from '../../adapters/local/workspace.ts';
import type { Clock } from '../../core/clock.ts';
import type { Log } from '../../core/log.ts';
import type { SnowplowPorts } from '../../snowplow/ports.ts';

export function localSnowplowPorts(
  settings: Snowplow,
  workspace: Workspace,
  { clock, log }: { clock: Clock; log: Log },
): SnowplowPorts {
  const database = duckdbDatabase(workspace.warehouse, [CREATE_CHANNELS]);
  return {
    ...{ database, clock, log },
    source: { topics: workspace.topics(log) },
    stream: new LocalStream(database, settings.table, workspace.path('.firn', 'streaming')),
    eventsDialect: duckdbEvents,
    archive: new FolderArchive(
      workspace.path('buckets', snowplowNames(settings).archiveBucket),
      clock,
    ),
    stateBucket: workspace.bucket(googleNames(settings.deployment).stateBucket),
    // A folder has no deployed config or worker to look into.
    checkEnvironment: () => Promise.resolve(),
    newId: randomUUID,
    leaseMs: 0,
  };
}
