import { HOUR_MS } from '../../../model/time.ts';
import type { Token } from '../login/tokens.ts';
import type { GoogleAccess } from './access.ts';
import { callGoogle } from './calls.ts';

/** The auth library keeps the token, and gets a new one in its last five minutes. */
export const accessToken = ({ client, retryPolicy }: GoogleAccess): Promise<Token> =>
  callGoogle('fetching an access token', retryPolicy, async () => {
    const { token } = await client.getAccessToken();
    if (!token) throw new Error('the default credentials gave none');
    // A token from the environment comes with no expiry.
    return { value: token, expiresAt: client.credentials.expiry_date ?? Date.now() + HOUR_MS };
  });
