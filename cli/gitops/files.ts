import type { Config } from '../../model/config/schema.ts';
import { UsageError } from '../../model/errors.ts';
import { googleBootstrap, snowflakeBootstrap } from './bootstrap.ts';
import { repositoryOf } from './repository.ts';
import { deployWorkflow, planWorkflow } from './workflows.ts';

/** What `firn init --github` writes, by path. Named after the deployment, so that several fit. */
export function gitOpsFiles(
  config: Config,
  configFile: string,
  github: string,
): Record<string, string> {
  if (!config.backend) {
    throw new UsageError(
      `workflows need a remote state; add backend: { bucket: <name> } to ${configFile}`,
    );
  }
  const repository = repositoryOf(config, configFile, github);
  const name = `firn-${config.name}`;
  return {
    [`.github/workflows/${name}-plan.yml`]: planWorkflow(repository),
    [`.github/workflows/${name}-deploy.yml`]: deployWorkflow(repository),
    [`bootstrap/${name}.sh`]: googleBootstrap(repository, config.backend.bucket),
    ...(config.snowflake && { [`bootstrap/${name}.sql`]: snowflakeBootstrap(repository) }),
  };
}
