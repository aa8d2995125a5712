import { StorageBucketIamMember } from '@cdktf/provider-google/lib/storage-bucket-iam-member/index.js';
import type { Construct } from 'constructs';
import { BACKFILL_FOLDER, EXPIRING_FOLDERS } from '../../model/kinds/history/settings.ts';

function grantIn(
  scope: Construct,
  id: string,
  { bucket, account, title }: { bucket: string; account: string; title: string },
  folders: readonly string[],
) {
  const isIn = (folder: string) =>
    `resource.name.startsWith('projects/_/buckets/${bucket}/objects/${folder}/')`;
  return new StorageBucketIamMember(scope, id, {
    bucket,
    role: 'roles/storage.objectUser',
    member: `serviceAccount:${account}`,
    condition: { title, expression: folders.map(isIn).join(' || ') },
  });
}

/**
 * Lets the consumer delete the files that hold events, and not its records of swaps and retention.
 * A custom role could leave out updates, but once removed its id is blocked for up to 37 days, and
 * `archiveRetention` must be free to come and go.
 */
export const grantDeletes = (scope: Construct, bucket: string, account: string) =>
  grantIn(
    scope,
    'consumer-deletes',
    { bucket, account, title: 'archiveRetention' },
    EXPIRING_FOLDERS,
  );

/** A reload deletes its own copies of files, and can reach no others. */
export const grantBackfillDeletes = (scope: Construct, bucket: string, account: string) =>
  grantIn(scope, 'consumer-backfills', { bucket, account, title: 'backfills' }, [BACKFILL_FOLDER]);
