import type { Ga4Property } from '../../model/kinds/ga4/settings.ts';
import { ga4Pipeline } from '../ga4/pipeline.ts';
import { cloudGa4Ports } from '../wiring/cloud/ga4.ts';
import { wakeUpHandler } from '../wiring/cloud/shared/wake-up.ts';

export const wake = wakeUpHandler<Ga4Property>('ga4', (settings, access, log) =>
  ga4Pipeline(settings, cloudGa4Ports(settings, access, log)),
);
