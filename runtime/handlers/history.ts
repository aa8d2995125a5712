import type { History } from '../../model/kinds/history/settings.ts';
import { historyPipeline } from '../history/pipeline.ts';
import { cloudHistoryPorts } from '../wiring/cloud/history.ts';
import { wakeUpHandler } from '../wiring/cloud/shared/wake-up.ts';

export const wake = wakeUpHandler<History>('history', (settings, access, log) =>
  historyPipeline(settings, cloudHistoryPorts(settings, access, log)),
);
