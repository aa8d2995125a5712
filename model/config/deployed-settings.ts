import { z } from 'zod';
import { KINDS, type PipelineKind } from '../kinds/index.ts';
import { withDefaults } from './defaults.ts';
import { readDeployedConfig } from './deployed.ts';
import { configSchema } from './schema.ts';

/** A pipeline's deployed settings, with today's default for each key that an older stack did not write. */
export function readDeployedSettings<Settings extends object>(
  kind: PipelineKind,
  text: string,
): Settings {
  const deployment = configSchema.pick({ name: true, google: true, snowflake: true });
  const { shape } = KINDS[kind].schema;
  return withDefaults(z.object({ ...shape, deployment }), readDeployedConfig(text)) as Settings;
}
