import { readDeployedSettings } from '../../../../model/config/deployed-settings.ts';
import type { PipelineKind } from '../../../../model/kinds/index.ts';
import { configObject } from '../../../../model/names.ts';
import { googleAccess } from '../../../adapters/google/access.ts';
import { GcsBucket } from '../../../adapters/google/gcs-bucket.ts';

export function requiredEnv(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set; deploy this with Firn's stack`);
  return value;
}

/** Reads a pipeline's settings from the deploy bucket. They are undefined if it is not deployed. */
export async function readDeployed<Settings extends object>(kind: PipelineKind, pipeline: string) {
  const access = await googleAccess(requiredEnv('FIRN_PROJECT'));
  const configs = new GcsBucket(access, requiredEnv('FIRN_DEPLOY_BUCKET'));
  const stored = await configs.read(configObject(kind, pipeline));
  return { access, settings: stored && readDeployedSettings<Settings>(kind, stored.text) };
}
