import type { z } from 'zod';
import type { GoogleAccess } from './access.ts';
import { callGoogle } from './calls.ts';

export interface RestCall<T> {
  readonly service: string;
  /** From the version on, as `v1/projects/acme`. */
  readonly path: string;
  readonly params?: object;
  /** Makes it a POST. */
  readonly body?: object;
  readonly reply: z.ZodType<T>;
}

/** One call of an API for which Firn has no SDK. */
export async function callRest<T>(
  { client, endpoint, retryPolicy }: GoogleAccess,
  { service, path, params, body, reply }: RestCall<T>,
): Promise<T> {
  const method = body ? 'POST' : 'GET';
  const { data } = await callGoogle(`${service}, ${method} ${path}`, retryPolicy, () =>
    client.request({ method, url: `${endpoint(service)}/${path}`, params, data: body }),
  );
  return reply.parse(data);
}
