import type { History } from '../../model/kinds/history/settings.ts';
import { VERSION } from '../../model/version.ts';
import { historyEvents } from '../events/kinds/history.ts';
import { withEvents } from '../events/pipeline.ts';
import { eventContext } from '../events/targets.ts';
import { historyPipeline } from '../history/pipeline.ts';
import { cloudHistoryPorts, turnSharer } from '../wiring/cloud/history.ts';
import { cloudTargets } from '../wiring/cloud/shared/events.ts';
import { wakeUpHandler } from '../wiring/cloud/shared/wake-up.ts';

export const wake = wakeUpHandler<History>('history', (settings, access, log) => {
  const ports = {
    ...cloudHistoryPorts(settings, access, log),
    runtimeVersion: VERSION,
    shareTurn: turnSharer(settings, access, process.env.FIRN_FUNCTION_URL),
  };
  const events = eventContext(
    settings,
    historyEvents(settings, ports),
    ports,
    cloudTargets(access),
  );
  return withEvents(historyPipeline(settings, ports), events);
});
