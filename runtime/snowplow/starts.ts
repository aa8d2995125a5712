import { z } from 'zod';
import { type Snowplow, snowplowNames } from '../../model/kinds/snowplow/settings.ts';
import { FirnError } from '../core/errors.ts';
import { jsonOf } from '../core/json.ts';
import type { Bucket } from '../ports/bucket.ts';

const startsSchema = z.object({ format: z.literal(1), offsets: z.record(z.string(), z.number()) });

/** By partition, where loading began. */
export type StartOffsets = z.output<typeof startsSchema>['offsets'];

/**
 * Where `start: latest` first found the topic's end, which is `proposed` if it never has. This is
 * kept apart from the state: after a renaming or a lost state, a later end would skip events.
 */
export async function recordStartOffsets(
  settings: Snowplow,
  bucket: Bucket,
  topicId: string,
  proposed: StartOffsets,
): Promise<StartOffsets> {
  const name = snowplowNames(settings).startsObject(topicId);
  await bucket.write(name, JSON.stringify({ format: 1, offsets: proposed }), undefined);
  const { data } = startsSchema.safeParse(jsonOf((await bucket.read(name))?.text ?? ''));
  if (data) return data.offsets;
  throw new FirnError(
    'bad-data',
    `${name} in the state bucket does not say, in format 1, where loading began`,
    'restore it, or upgrade Firn if a newer release wrote it',
  );
}
