import { z } from 'zod';
import type { GoogleAccess } from './access.ts';
import { callGoogle, unlessStatus } from './calls.ts';
import { callRest } from './rest.ts';

/** Read at each use, so that a rotated secret needs no deploy. */
export async function readSecret(access: GoogleAccess, secret: string): Promise<string> {
  const { client, endpoint, project, retryPolicy } = access;
  const url = `${endpoint('secretmanager')}/v1/projects/${project}/secrets/${secret}/versions/latest:access`;
  const { data } = await callGoogle(`reading the secret ${secret}`, retryPolicy, () =>
    client.request<{ payload: { data: string } }>({ url }),
  );
  return Buffer.from(data.payload.data, 'base64').toString();
}

/** Makes the secret if need be, in one region, which an organisation's location policy may ensure. */
export async function addSecret(
  access: GoogleAccess,
  secretId: string,
  text: string,
  region: string,
): Promise<void> {
  const call = { service: 'secretmanager', reply: z.unknown() };
  const secrets = `v1/projects/${access.project}/secrets`;
  const body = { replication: { userManaged: { replicas: [{ location: region }] } } };
  await callRest(access, { ...call, path: secrets, params: { secretId }, body }).catch(
    unlessStatus(409),
  );
  const payload = { data: Buffer.from(text).toString('base64') };
  await callRest(access, { ...call, path: `${secrets}/${secretId}:addVersion`, body: { payload } });
}
