import type { ExitStatus, GlobalOptions } from '../options.ts';
import { forEachPipeline } from '../pipelines.ts';
import { formatCount, print } from '../text/output.ts';

export default async function replay(options: GlobalOptions, name: string): Promise<ExitStatus> {
  const results = await forEachPipeline(options, { name }, (pipeline) => pipeline.replay());
  print(options, results, () =>
    results.map(
      (it) =>
        `${it.name}: ${formatCount(it.replayed, 'event')} archived for the next transfer; ${formatCount(it.left, 'dead letter')} left`,
    ),
  );
  return 0;
}
