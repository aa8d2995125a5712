import {
  BaseExternalAccountClient,
  Compute,
  GoogleAuth,
  Impersonated,
  JWT,
} from 'google-auth-library';
import { HOUR_MS } from '../../../model/time.ts';
import { FirnError } from '../../core/errors.ts';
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

/** The address of the service account whose tokens `access` has. */
export async function accountEmail({ client, retryPolicy }: GoogleAccess): Promise<string> {
  const email = await callGoogle('finding the service account', retryPolicy, async () => {
    if (client instanceof Impersonated) return client.getTargetPrincipal();
    if (client instanceof JWT) return client.email;
    if (client instanceof BaseExternalAccountClient) return client.getServiceAccountEmail();
    // The library asks the metadata server, whose answer fits no other credentials.
    if (!(client instanceof Compute)) return undefined;
    return (await new GoogleAuth({ authClient: client }).getCredentials()).client_email;
  });
  if (email) return email;
  throw new FirnError(
    'denied',
    'oauth: google needs a service account, and these credentials name none',
    "run this as the runtime's account, without GOOGLE_OAUTH_ACCESS_TOKEN",
  );
}
