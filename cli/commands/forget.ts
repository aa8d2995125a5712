import { lockEntriesOf } from '../../model/lock/entries.ts';
import { forgetInLock } from '../../model/lock/lock.ts';
import { googleNames } from '../../model/names.ts';
import { lockFileOf, readConfig, readLockOf, writeLock } from '../../stacks/config-files.ts';
import type { ExitStatus, GlobalOptions } from '../options.ts';
import { print } from '../text/output.ts';

export default function forget(options: GlobalOptions, owner: string): ExitStatus {
  const file = lockFileOf(options.config);
  const config = readConfig(options.config);
  const { lock, released, takenDown } = forgetInLock(
    readLockOf(config, file),
    lockEntriesOf(config),
    owner,
  );
  writeLock(file, lock);
  const subscriptions = takenDown.flatMap((what) => {
    const pipeline = /^(.+)'s subscription/.exec(what)?.[1];
    return pipeline ? googleNames(config).worker('snowplow', pipeline) : [];
  });
  const list = (heading: string, whats: string[]) =>
    whats.length > 0 ? [heading, ...whats.map((what) => `  ${what}`)] : [];
  print(options, { forgotten: released }, () => [
    ...list(
      "These stay where they are, and leave Terraform's care at the next deploy:",
      released.filter((what) => !takenDown.includes(what)),
    ),
    ...list('These are to be deleted:', takenDown),
    ...subscriptions.map(
      (name) =>
        `\`firn deploy\` deletes no subscription. Once it is drained, run: gcloud pubsub subscriptions delete ${name}`,
    ),
    `Run \`firn synth\`, and commit ${file}.`,
  ]);
  return 0;
}
