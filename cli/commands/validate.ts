import { configWarnings, pipelinesOf } from '../../model/pipelines.ts';
import { readCheckedConfig } from '../../stacks/config-files.ts';
import type { ExitStatus, GlobalOptions } from '../options.ts';
import { formatCount, print, warn } from '../text/output.ts';

export default function validate(options: GlobalOptions): ExitStatus {
  const { config } = readCheckedConfig(options.config);
  warn(configWarnings(config));
  const pipelines = pipelinesOf(config).map(({ name }) => name);
  print(options, { valid: true, name: config.name, pipelines }, () => [
    `${options.config} is valid: ${config.name}, with ${formatCount(pipelines.length, 'pipeline')}`,
  ]);
  return 0;
}
