import type { Sync } from '../../model/kinds/sync/settings.ts';
import { syncPipeline } from '../sync/pipeline.ts';
import { cloudSyncPorts } from './sync-ports.ts';
import { wakeUpHandler } from './wake-up.ts';

export const wake = wakeUpHandler<Sync>('sync', (settings, access, log) =>
  syncPipeline(settings, cloudSyncPorts(settings, access, log)),
);
