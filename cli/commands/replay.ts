import { UsageError } from '../../model/errors.ts';
import type { ExitStatus, GlobalOptions } from '../options.ts';
import { forEachPipeline } from '../pipelines.ts';
import { formatCount, print } from '../text/output.ts';

export default async function replay(options: GlobalOptions, name: string): Promise<ExitStatus> {
  const results = await forEachPipeline(options, { name }, (pipeline) => {
    if (pipeline.replay) return pipeline.replay();
    throw new UsageError(
      `${name} has no dead letters; \`firn run\` retries a failed load, and for Snowplow see "Bad rows" in docs/runbook.md`,
    );
  });
  print(options, results, () =>
    results.flatMap((it) => [
      `${it.name}: ${formatCount(it.replayed, 'event')} archived for the next transfer; ${formatCount(it.left, 'dead letter')} left`,
      ...(it.reason ? [`  ${it.reason}`] : []),
    ]),
  );
  return 0;
}
