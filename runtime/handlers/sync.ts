import type { Sync } from '../../model/kinds/sync/settings.ts';
import { syncPipeline } from '../sync/pipeline.ts';
import { wakeUpHandler } from '../wiring/cloud/shared/wake-up.ts';
import { cloudSyncPorts } from '../wiring/cloud/sync.ts';

export const wake = wakeUpHandler<Sync>('sync', (settings, access, log) =>
  syncPipeline(settings, cloudSyncPorts(settings, access, log)),
);
