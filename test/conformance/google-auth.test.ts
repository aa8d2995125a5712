import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { fetchIdToken, googleAccess } from '../../runtime/adapters/google/access.ts';
import { BigQueryTables } from '../../runtime/adapters/google/bigquery-tables.ts';
import { httpStatusOf } from '../../runtime/adapters/google/calls.ts';
import { GcsArchive } from '../../runtime/adapters/google/gcs-archive.ts';
import { GcsBucket } from '../../runtime/adapters/google/gcs-bucket.ts';
import { callRest } from '../../runtime/adapters/google/rest.ts';
import { readSecret } from '../../runtime/adapters/google/secrets.ts';
import { QUICK } from './support/cloud.ts';
import { googleError, googleFront, makeBucket, makeDataset } from './support/google.ts';

const ACCOUNT = 'firn@acme.iam.gserviceaccount.com';
const IMPERSONATION = /generateAccessToken/;

async function connect(actAs?: string) {
  const google = await googleFront(() => {});
  const env = { GOOGLE_OAUTH_ACCESS_TOKEN: 'own', FIRN_GOOGLE_ENDPOINT: `${google.url}/{service}` };
  return { google, access: await googleAccess('acme', actAs, env, QUICK) };
}

const tokensOf = (requests) => [...new Set(requests.map(({ headers }) => headers.authorization))];

const restCall = (access, params = {}) =>
  callRest(access, { service: 'secretmanager', path: 'v1/x', params, reply: z.unknown() });

// google-gax 5.0.7 and 5.0.8 pin an older version, so the lock file keeps google-gax at 5.0.6.
test('only Storage has its own copy of the auth library', () => {
  const { packages } = JSON.parse(readFileSync('package-lock.json', 'utf8'));
  expect(Object.keys(packages).filter((name) => name.endsWith('/google-auth-library'))).toEqual([
    'node_modules/@google-cloud/storage/node_modules/google-auth-library',
    'node_modules/google-auth-library',
  ]);
});

test.each([
  ['own', undefined],
  ['impersonated', ACCOUNT],
])('every Storage, BigQuery and REST request carries the %s token', async (token, actAs) => {
  const { google, access } = await connect(actAs);
  const name = `auth_${token}`;
  await makeBucket(name);
  await makeDataset('acme', name);

  const bucket = new GcsBucket(access, name);
  await bucket.write('state', 'text', undefined);
  expect(await bucket.read('state')).toMatchObject({ text: 'text' });
  expect(await bucket.list('')).toHaveLength(1);
  await bucket.delete('state');
  await new GcsArchive(access, name).create('file', Buffer.from('{}'), {});
  await new BigQueryTables(access, 'acme', name).list();
  await readSecret(access, 'key');

  for (const service of [/ \/storage\//, / \/bigquery\//, / \/secretmanager\//]) {
    expect(tokensOf(google.seen(service))).toEqual([`Bearer ${token}`]);
  }
  expect(google.seen(IMPERSONATION).map(({ headers }) => headers.authorization)).toEqual(
    actAs ? ['Bearer own'] : [],
  );
});

test('an impersonated account gives an identity token', async () => {
  const { google, access } = await connect(ACCOUNT);
  google.script(/generateIdToken/, ({ json }) => ({ json: { token: `for ${json.audience}` } }));
  expect(await fetchIdToken(access, 'snowflake')).toBe('for snowflake');
});

test('a refused impersonation is denied, and no request goes out without a token', async () => {
  const { google, access } = await connect(ACCOUNT);
  const error = { code: 403, status: 'PERMISSION_DENIED', message: 'no' };
  google.script(IMPERSONATION, () => ({ status: 403, json: { error } }), Infinity);
  const denied = { kind: 'denied', message: expect.stringContaining('unable to impersonate') };
  await expect(new GcsBucket(access, 'b').read('state')).rejects.toMatchObject(denied);
  await expect(new BigQueryTables(access, 'acme', 'd').list()).rejects.toMatchObject(denied);
  await expect(restCall(access)).rejects.toMatchObject(denied);
  expect(google.requests).toHaveLength(3);
});

const withoutReason = (status) => () => ({
  status,
  json: { error: { code: status, status: 'SOME_STATUS', message: 'scripted' } },
});
const notJson = (status) => () => ({ status, headers: {}, body: 'scripted' });
const ALL_TRIES = 1 + QUICK.retries;

test.each([
  [400, 'refused', 1, withoutReason(400)],
  [403, 'denied', 1, withoutReason(403)],
  [404, 'not-found', 1, withoutReason(404)],
  [404, 'not-found', 1, notJson(404)],
  [409, 'refused', 1, withoutReason(409)],
  [429, 'unavailable', ALL_TRIES, withoutReason(429)],
  [503, 'unavailable', ALL_TRIES, notJson(503)],
  [403, 'quota', 1, googleError(403, 'quotaExceeded')],
  [403, 'unavailable', ALL_TRIES, googleError(403, 'rateLimitExceeded')],
])('a REST reply of %i is %s after %i requests', async (status, kind, requests, reply) => {
  const { google, access } = await connect();
  google.script(/v1\/x/, reply, Infinity);
  const error = await restCall(access).catch((thrown) => thrown);
  expect(error).toMatchObject({ kind, message: expect.stringContaining('scripted') });
  expect([httpStatusOf(error), google.requests.length]).toEqual([status, requests]);
});

test('an array parameter repeats its key', async () => {
  const { google, access } = await connect();
  await restCall(access, { states: ['A', 'B'], pageSize: 2, pageToken: 'a+b=' });
  expect(google.requests.map(({ url }) => url)).toEqual([
    '/secretmanager/v1/x?states=A&states=B&pageSize=2&pageToken=a%2Bb%3D',
  ]);
});
