import { type History, historyNames } from '../../../model/kinds/history/settings.ts';
import { pipelineLabels } from '../../../model/labels.ts';
import { googleNames } from '../../../model/names.ts';
import { MINUTE_MS } from '../../../model/time.ts';
import type { GoogleAccess } from '../../adapters/google/access.ts';
import { DataTransfer } from '../../adapters/google/data-transfer.ts';
import { callFunction } from '../../adapters/google/function-call.ts';
import { GcsArchive } from '../../adapters/google/gcs-archive.ts';
import { HistoryTables } from '../../adapters/google/history-tables.ts';
import type { Log } from '../../core/log.ts';
import type { HistoryPorts } from '../../history/ports.ts';
import { parseBatches } from '../../history/sharing/wire.ts';
import { cloudRegistry, cloudTopics } from './shared/kafka.ts';
import { cloudWorkerPorts } from './shared/worker-ports.ts';

/** The lease is short, so that a crash costs only minutes. A second consumer only repeats work. */
const LEASE_MS = 5 * MINUTE_MS;

export function cloudHistoryPorts(settings: History, access: GoogleAccess, log: Log): HistoryPorts {
  const { deployment, name, kafka, schemaRegistry, dataset, location } = settings;
  const { archiveBucket, group, transfer } = historyNames(settings);
  const labels = pipelineLabels(deployment, name);
  return {
    ...cloudWorkerPorts(deployment, access, log),
    topics: cloudTopics(kafka, group, access),
    registry: schemaRegistry && cloudRegistry(schemaRegistry, access),
    archive: new GcsArchive(access, archiveBucket),
    transfers: new DataTransfer(access, location, transfer),
    tables: new HistoryTables(access, { dataset, location, archiveBucket, labels }),
    leaseMs: LEASE_MS,
  };
}

/** Calls the function itself. An instance serves one request at a time, so another takes the turn. */
export function turnSharer(
  { deployment, name }: History,
  access: GoogleAccess,
  url = googleNames(deployment).functionUrl('history'),
): HistoryPorts['shareTurn'] {
  return async (turn) => parseBatches(await callFunction(access, url, { pipeline: name, turn }));
}
