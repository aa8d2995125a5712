import { z } from 'zod';
import { deployerRole } from '../../model/access/deployer.ts';
import { accessRequests } from '../../model/access/requests.ts';
import { defaultIntegrations } from '../../model/names.ts';
import { lockFileOf, readConfig, readLockOf } from '../../stacks/config-files.ts';
import type { ExitStatus, GlobalOptions } from '../options.ts';
import { print } from '../text/output.ts';

const hasExistingIntegrations = z.looseObject({
  name: z.string(),
  snowflake: z.looseObject({
    existing: z.array(z.string()).refine((all) => all.includes('integrations')),
    integrations: z.looseObject({}).optional(),
  }),
});

/** The printed SQL reveals the integrations' accounts and does not use them, so they may be missing. */
function withoutNeedForAccounts(data: unknown): unknown {
  const config = hasExistingIntegrations.safeParse(data).data;
  if (!config) return data;
  const unused = 'unused@unused.iam.gserviceaccount.com';
  const integrations = {
    ...defaultIntegrations(config),
    storageAccount: unused,
    notificationAccount: unused,
    ...config.snowflake.integrations,
  };
  return { ...config, snowflake: { ...config.snowflake, integrations } };
}

export default function grants(options: GlobalOptions): ExitStatus {
  const config = readConfig(options.config, withoutNeedForAccounts);
  const lock = readLockOf(config, lockFileOf(options.config));
  const requests = accessRequests(config, deployerRole(config, lock));
  print(options, requests, () =>
    requests.length === 0
      ? ['nothing to ask for: the config has no snowflake.existing and no existingGrant']
      : requests.flatMap(({ to, when, language, lines }) => [
          `${language === 'sql' ? '--' : '#'} For ${to}, ${when}.`,
          ...lines,
          '',
        ]),
  );
  return 0;
}
