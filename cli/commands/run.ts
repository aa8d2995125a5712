import { SingleBar } from 'cli-progress';
import type { ConfiguredPipeline } from '../../model/pipelines.ts';
import type { LoadReport, Pipeline, RunReport } from '../../runtime/core/pipeline.ts';
import { asProblems } from '../../runtime/core/reports.ts';
import type { ExitStatus, GlobalOptions } from '../options.ts';
import { forEachPipeline } from '../pipelines.ts';
import { rowsByTable } from '../text/erasure.ts';
import { formatCount, print, problemLines } from '../text/output.ts';
import { reloadLine } from '../text/reload.ts';
import { waitsForQuota } from '../text/status.ts';

const LISTED_LOADS = 12;

const NOT_FINISHED: Partial<Record<RunReport['outcome'], string>> = {
  busy: 'another worker has the lease; try again later',
  paused: 'paused; `firn resume` starts it again',
  streaming: 'its worker loads events as they come',
  unfinished: 'work is left; run again',
};

async function runWithBar(
  pipeline: Pipeline,
  { name }: ConfiguredPipeline,
  followUps?: Promise<void>[],
): Promise<RunReport> {
  const bar = new SingleBar({
    format: `${name} {bar} {value}/{total} tables`,
    clearOnComplete: true,
  });
  bar.start(1, 0);
  const onProgress = (done: number, total: number) => {
    bar.setTotal(total);
    bar.update(done);
  };
  return pipeline.run({ trigger: 'manual', onProgress, followUps }).finally(() => bar.stop());
}

function loadLine(load: LoadReport) {
  const { slice, action, reason, rows, deadLetters, badRows, filtered, suppressed, expired } = load;
  return [
    `${slice}: ${action === 'append' ? '+' : ''}${formatCount(rows, 'row')} (${reason})`,
    deadLetters && formatCount(deadLetters, 'dead letter'),
    badRows && formatCount(badRows, 'bad row'),
    filtered && `${formatCount(filtered)} filtered out`,
    suppressed && `${formatCount(suppressed)} suppressed`,
    expired && `${formatCount(expired)} older than the retention`,
  ]
    .filter(Boolean)
    .join(', ');
}

function describe(report: RunReport & { name: string }) {
  const { name, outcome, loads, reloads, problems, quotaRetryAt } = report;
  const { erasures = [], changes = [] } = report;
  const rows = loads.reduce((total, load) => total + load.rows, 0);
  const nothing =
    problems.length > 0 || outcome !== 'finished' ? 'nothing loaded' : 'nothing to load';
  const loaded =
    loads.length > 0
      ? `loaded ${formatCount(rows, 'row')} from ${formatCount(loads.length, 'table')}`
      : nothing;
  return [
    `${name}: ${[loaded, waitsForQuota(quotaRetryAt) || NOT_FINISHED[outcome]].filter(Boolean).join('; ')}`,
    ...(loads.length > LISTED_LOADS ? [] : loads).map((load) => `  ${loadLine(load)}`),
    ...erasures.map(({ id, removed }) => `  erasure ${id}: done, removed ${rowsByTable(removed)}`),
    ...changes.map(
      ({ table, action, rows, reason }) =>
        `  ${table}: ${formatCount(rows, 'row')} ${action === 'expire' ? 'deleted' : 'cleaned'} (${reason})`,
    ),
    ...reloads.map((reload) => `  ${reloadLine(reload)}`),
    ...problemLines(problems),
  ];
}

export default async function run(options: GlobalOptions, name?: string): Promise<ExitStatus> {
  // One pipeline's events must not hold up the next one's loads. A folder is closed before the wait.
  const followUps = options.local === undefined ? [] : undefined;
  const reports = await forEachPipeline(
    options,
    { name },
    (pipeline, entry) => runWithBar(pipeline, entry, followUps),
    (fault): RunReport => ({
      outcome: 'failed',
      loads: [],
      reloads: [],
      problems: asProblems([{ ...fault, at: Date.now() }]),
    }),
  ).finally(() => Promise.all(followUps ?? []));
  print(options, reports, () =>
    reports.length > 0 ? reports.flatMap(describe) : ['no pipelines'],
  );
  const fine = ({ outcome, problems }: RunReport) =>
    outcome === 'paused' ||
    outcome === 'streaming' ||
    (outcome === 'finished' && problems.length === 0);
  return reports.every(fine) ? 0 : 1;
}
