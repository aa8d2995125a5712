import { FUNCTION_TIMEOUT_MS } from '../../../model/time.ts';
import { FirnError, messageOf } from '../../core/errors.ts';
import { fetchIdToken, type GoogleAccess } from './access.ts';

const REMEDY = "see that function's log; if it has none, deploy again to restore the grants";

/** Posts JSON to one of the deployment's functions, once, as the runtime's own account. */
export async function callFunction(
  access: GoogleAccess,
  url: string,
  body: object,
): Promise<unknown> {
  const response = await fetch(url, {
    method: 'POST',
    headers: {
      authorization: `Bearer ${await fetchIdToken(access, url)}`,
      'content-type': 'application/json',
    },
    body: JSON.stringify(body),
    redirect: 'manual',
    signal: AbortSignal.timeout(FUNCTION_TIMEOUT_MS),
  }).catch((cause: unknown) => {
    const why = messageOf((cause instanceof Error && cause.cause) || cause);
    throw new FirnError('unavailable', `calling ${url}: ${why}`, REMEDY, { cause });
  });
  if (response.ok) return response.json();
  await response.body?.cancel();
  throw new FirnError('unavailable', `${url} answered with status ${response.status}`, REMEDY);
}
