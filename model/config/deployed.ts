import { z } from 'zod';

/** Settings are only ever added, and get their defaults as they are read, so a function reads what an older stack wrote. */
const FORMAT = 1;

/** The object that tells a deployed function about one pipeline. */
export const writeDeployedConfig = (settings: object): string =>
  JSON.stringify({ format: FORMAT, settings });

/** The settings were checked at synth, and only the deployer can write them. */
export function readDeployedConfig<Settings extends object>(text: string): Settings {
  const envelope = z.object({ format: z.literal(FORMAT), settings: z.custom<Settings>() });
  return envelope.parse(JSON.parse(text)).settings;
}
