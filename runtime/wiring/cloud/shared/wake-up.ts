import type { IncomingMessage, ServerResponse } from 'node:http';
import { z } from 'zod';
import type { PipelineKind } from '../../../../model/kinds/index.ts';
import type { PipelineSettings } from '../../../../model/kinds/kind.ts';
import { LOG_LINES } from '../../../../model/log-lines.ts';
import { WORK_BUDGET_MS } from '../../../../model/time.ts';
import type { GoogleAccess } from '../../../adapters/google/access.ts';
import { faultOf } from '../../../core/errors.ts';
import { jsonOf } from '../../../core/json.ts';
import type { Log } from '../../../core/log.ts';
import type { Pipeline, RunReport } from '../../../core/pipeline.ts';
import { readDeployed } from './deployed.ts';
import { cloudLog } from './log.ts';

/** The Functions Framework passes a request with its JSON body already parsed. */
type Request = IncomingMessage & { body?: unknown };
type Open<Settings> = (settings: Settings, access: GoogleAccess, log: Log) => Pipeline;
type Reply = [status: number, body: object];

const pipelineName = z.string().regex(/^[\w-]{1,64}$/);
/** An orchestrator may write a property's id as a number. */
const wakeUpSchema = z.object({
  pipeline: z.union([pipelineName, z.int().transform(String)]),
  turn: z.unknown().optional(),
});
/** Pub/Sub's own body has no room for the pipeline, so the subscription's URL names it. */
const pushSchema = z.object({
  pipeline: pipelineName,
  body: z.object({ message: z.object({ data: z.string().default('') }) }),
});

/** An orchestrator takes any 2xx for success, so only a run with nothing left to do gets one. */
function externalStatus({ outcome, problems }: RunReport): number {
  if (outcome === 'busy' || outcome === 'paused') return 409;
  if (outcome === 'failed' || problems.length > 0) return 500;
  return outcome === 'finished' ? 200 : 503;
}

async function wake(
  pipeline: Pipeline,
  { schedule }: PipelineSettings,
  deadline: number,
  log: Log,
): Promise<Reply> {
  const isExternal = schedule === 'external';
  const report = await pipeline.run({ trigger: isExternal ? 'manual' : 'schedule', deadline });
  const summary = { outcome: report.outcome, loads: report.loads.length };
  log.info(summary, LOG_LINES.wokeUp);
  if (isExternal) return [externalStatus(report), { ...summary, problems: report.problems }];
  return [report.outcome === 'failed' ? 500 : 200, summary];
}

/** Only records the hint: a load may take longer than Pub/Sub waits for an answer. */
async function hint(pipeline: Pipeline, data: string): Promise<Reply> {
  if (!pipeline.hint) return [400, { error: 'this kind of pipeline takes no log entries' }];
  await pipeline.hint(jsonOf(Buffer.from(data, 'base64').toString()));
  return [200, { outcome: 'hinted' }];
}

async function takeTurn(pipeline: Pipeline, turn: unknown): Promise<Reply> {
  if (!pipeline.takeTurn) return [400, { error: 'this kind of pipeline shares no work' }];
  return [200, await pipeline.takeTurn(turn)];
}

/** Answers a wake-up, which only names a pipeline, a turn of another instance, or a log entry. */
export const wakeUpHandler =
  <Settings extends PipelineSettings>(kind: PipelineKind, open: Open<Settings>) =>
  async ({ method, url = '', body }: Request, response: ServerResponse): Promise<void> => {
    const deadline = Date.now() + WORK_BUDGET_MS;
    const reply = (status: number, json: object) => {
      response.writeHead(status, { 'Content-Type': 'application/json' }).end(JSON.stringify(json));
    };
    const query = new URLSearchParams(url.split('?')[1]);
    const push = pushSchema.safeParse({ pipeline: query.get('pipeline'), body }).data;
    const wakeUp = wakeUpSchema.safeParse(body).data;
    const name = (push ?? wakeUp)?.pipeline;
    if (method !== 'POST' || name === undefined) {
      return reply(400, { error: 'expected a POST of {"pipeline": "<name>"}' });
    }
    const log = cloudLog(kind, name);
    try {
      const { access, settings } = await readDeployed<Settings>(kind, name);
      if (!settings) return reply(404, { error: `no ${kind} pipeline ${name} is deployed` });
      const pipeline = open(settings, access, log);
      if (wakeUp?.turn !== undefined) return reply(...(await takeTurn(pipeline, wakeUp.turn)));
      const answer = push
        ? hint(pipeline, push.body.message.data)
        : wake(pipeline, settings, deadline, log);
      reply(...(await answer));
    } catch (error) {
      log.error({ ...faultOf(error) }, LOG_LINES.failed);
      reply(500, { outcome: 'failed' });
    }
  };
