import type { GoogleAccess } from './access.ts';
import { callGoogle } from './calls.ts';

/** Google's signed word, for `audience`, of which service account the runtime is. */
export const fetchIdToken = (
  { client, retryPolicy }: GoogleAccess,
  audience: string,
): Promise<string> =>
  callGoogle('fetching an identity token', retryPolicy, async () => {
    if ('fetchIdToken' in client && typeof client.fetchIdToken === 'function')
      return client.fetchIdToken(audience);
    throw new Error("the default credentials are not a service account's");
  });
