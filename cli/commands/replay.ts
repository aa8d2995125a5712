import type { ExitStatus, GlobalOptions } from '../options.ts';
import { askEach } from '../pipelines.ts';
import { count, print } from '../text/output.ts';

export default async function replay(options: GlobalOptions, name: string): Promise<ExitStatus> {
  const results = await askEach(options, { name }, (pipeline) => pipeline.replay());
  print(options, results, () =>
    results.map(
      (it) =>
        `${it.name}: ${count(it.replayed, 'event')} archived for the next transfer; ${count(it.left, 'dead letter')} left`,
    ),
  );
  return 0;
}
