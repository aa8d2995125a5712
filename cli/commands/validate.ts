import { lockEntriesOf } from '../../model/lock/entries.ts';
import { updateLock } from '../../model/lock/lock.ts';
import { configWarnings, pipelinesOf } from '../../model/pipelines.ts';
import { lockFileOf, readConfig, readLockOf } from '../../stacks/config-files.ts';
import type { ExitStatus, GlobalOptions } from '../options.ts';
import { formatCount, print, warn } from '../text/output.ts';

export default function validate(options: GlobalOptions): ExitStatus {
  const config = readConfig(options.config);
  updateLock(readLockOf(config, lockFileOf(options.config)), lockEntriesOf(config));
  warn(configWarnings(config));
  const pipelines = pipelinesOf(config).map(({ name }) => name);
  print(options, { valid: true, name: config.name, pipelines }, () => [
    `${options.config} is valid: ${config.name}, with ${formatCount(pipelines.length, 'pipeline')}`,
  ]);
  return 0;
}
