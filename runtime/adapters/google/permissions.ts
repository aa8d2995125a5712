import { z } from 'zod';
import type { GoogleAccess } from './access.ts';
import { callRest } from './rest.ts';

const reply = z.object({ permissions: z.array(z.string()).default([]) });

/** The permissions that the caller lacks on a resource: all of them if it does not exist. */
export async function missingPermissions(
  access: GoogleAccess,
  service: string,
  resource: string,
  permissions: readonly string[],
): Promise<string[]> {
  const path = `${resource}:testIamPermissions`;
  const held = await callRest(access, { service, path, body: { permissions }, reply });
  return permissions.filter((it) => !held.permissions.includes(it));
}

export async function missingBucketPermissions(
  access: GoogleAccess,
  bucket: string,
  permissions: readonly string[],
): Promise<string[]> {
  const path = `storage/v1/b/${bucket}/iam/testPermissions`;
  const held = await callRest(access, { service: 'storage', path, params: { permissions }, reply });
  return permissions.filter((it) => !held.permissions.includes(it));
}

export const missingProjectPermissions = (access: GoogleAccess, id: string, wanted: string[]) =>
  missingPermissions(access, 'cloudresourcemanager', `v1/projects/${id}`, wanted);
