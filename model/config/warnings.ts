import { keyPairOf } from '../names.ts';
import { breaksGoogleAuth, NODE_REMEDY } from '../node-versions.ts';
import type { Config } from './schema.ts';

/** What a config may say, and would better not. Each ends with its remedy. */
export function configWarnings(config: Config): string[] {
  const running = config.snowplow.filter(({ retired }) => !retired);
  const warnings = running.flatMap(({ name, image }) => {
    const version = /(?:^|\/)node:([\d.]+)/.exec(image)?.[1] ?? '';
    return breaksGoogleAuth(version)
      ? `${name} runs on ${image}, which breaks Google's auth library; ${NODE_REMEDY}`
      : [];
  });
  if (running.length > 0 && !keyPairOf(config, 'snowplow')) {
    warnings.push(
      'Snowplow logs in by workload identity, which Snowflake does not document for streaming and may refuse; run `firn keypair`, and set snowflake.keyPair to what it prints',
    );
  }
  return warnings;
}
