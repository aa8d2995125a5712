import type { IncomingMessage, ServerResponse } from 'node:http';
import type { PipelineKind } from '../../../../model/kinds/index.ts';
import { LOG_LINES } from '../../../../model/log-lines.ts';
import { WORK_BUDGET_MS } from '../../../../model/time.ts';
import type { GoogleAccess } from '../../../adapters/google/access.ts';
import { faultOf } from '../../../core/errors.ts';
import type { Log } from '../../../core/log.ts';
import type { Pipeline } from '../../../core/pipeline.ts';
import { readDeployed } from './deployed.ts';
import { cloudLog } from './log.ts';

/** The Functions Framework passes a request with its JSON body already parsed. */
type Request = IncomingMessage & { body?: { pipeline?: unknown } };
type Open<Settings> = (settings: Settings, access: GoogleAccess, log: Log) => Pipeline;

async function wake<Settings extends object>(
  kind: PipelineKind,
  pipeline: string,
  open: Open<Settings>,
  log: Log,
): Promise<[status: number, body: object]> {
  const deadline = Date.now() + WORK_BUDGET_MS;
  const { access, settings } = await readDeployed<Settings>(kind, pipeline);
  if (!settings) return [404, { error: `no ${kind} pipeline ${pipeline} is deployed` }];

  const opened = open(settings, access, log);
  const { outcome, loads } = await opened.run({ trigger: 'schedule', deadline });
  const summary = { outcome, loads: loads.length };
  log.info(summary, LOG_LINES.wokeUp);
  return [outcome === 'failed' ? 500 : 200, summary];
}

/** Answers Scheduler's request, which names a pipeline and nothing else. */
export const wakeUpHandler =
  <Settings extends object>(kind: PipelineKind, open: Open<Settings>) =>
  async (request: Request, response: ServerResponse): Promise<void> => {
    const reply = (status: number, body: object) => {
      response.writeHead(status, { 'Content-Type': 'application/json' }).end(JSON.stringify(body));
    };
    const pipeline = request.body?.pipeline;
    const isName = typeof pipeline === 'string' && /^[\w-]{1,64}$/.test(pipeline);
    if (request.method !== 'POST' || !isName) {
      return reply(400, { error: 'expected a POST of {"pipeline": "<name>"}' });
    }
    const log = cloudLog(kind, pipeline);
    try {
      reply(...(await wake(kind, pipeline, open, log)));
    } catch (error) {
      log.error({ ...faultOf(error) }, LOG_LINES.failed);
      reply(500, { outcome: 'failed' });
    }
  };
