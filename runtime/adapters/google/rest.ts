import { stringify } from 'node:querystring';
import { z } from 'zod';
import type { GoogleAccess } from './access.ts';
import { callGoogle } from './calls.ts';

export interface RestCall<T> {
  readonly service: string;
  /** From the version on, as `v1/projects/acme`. */
  readonly path: string;
  /** An array repeats its key. */
  readonly params?: Readonly<Record<string, string | number | readonly string[]>>;
  readonly body?: object;
  /** By default POST if there is a body, and GET if not. */
  readonly method?: 'GET' | 'POST' | 'PATCH';
  /** Names the call in an error. By default its service, method and path do. */
  readonly what?: string;
  readonly reply: z.ZodType<T>;
}

/** One call of an API for which Firn has no SDK. */
export async function callRest<T>(
  { client, endpoint, retryPolicy }: GoogleAccess,
  call: RestCall<T>,
): Promise<T> {
  const { service, path, body, method = body ? 'POST' : 'GET' } = call;
  // The auth library would join an array's values with commas, which Google does not accept.
  const query = stringify(call.params);
  const url = `${endpoint(service)}/${path}${query && `?${query}`}`;
  const what = call.what ?? `${service}, ${method} ${path}`;
  const { data } = await callGoogle(what, retryPolicy, () =>
    client.request({ method, url, data: body }),
  );
  return call.reply.parse(data);
}

const pageSchema = z.looseObject({ nextPageToken: z.string().optional() });

/** Reads every page of a list. A page has its items under `key`. */
export async function listRest<T>(
  access: GoogleAccess,
  call: Pick<RestCall<T>, 'service' | 'path' | 'params'> & { key: string; item: z.ZodType<T> },
): Promise<T[]> {
  const items: T[] = [];
  for (let params = call.params; ; ) {
    const page = await callRest(access, { ...call, params, reply: pageSchema });
    items.push(...z.array(call.item).default([]).parse(page[call.key]));
    if (!page.nextPageToken) return items;
    params = { ...call.params, pageToken: page.nextPageToken };
  }
}
