import { configWarnings } from '../../model/config/warnings.ts';
import { lockEntriesOf } from '../../model/lock/entries.ts';
import { updateLock } from '../../model/lock/lock.ts';
import { lockFileOf, readConfig, readLockOf } from '../../stacks/config-files.ts';
import { catalogue } from '../catalogue.ts';
import type { ExitStatus, GlobalOptions } from '../options.ts';
import { count, print, warn } from '../text/output.ts';

export default function validate(options: GlobalOptions): ExitStatus {
  const config = readConfig(options.config);
  updateLock(readLockOf(config, lockFileOf(options.config)), lockEntriesOf(config));
  warn(configWarnings(config));
  const pipelines = catalogue(config).map(({ name }) => name);
  print(options, { valid: true, name: config.name, pipelines }, () => [
    `${options.config} is valid: ${config.name}, with ${count(pipelines.length, 'pipeline')}`,
  ]);
  return 0;
}
