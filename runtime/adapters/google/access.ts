import { type AuthClient, GoogleAuth, Impersonated, JWT, OAuth2Client } from 'google-auth-library';
import { breaksGoogleSdk, NODE_REMEDY } from '../../../model/node-versions.ts';
import { FirnError } from '../../core/errors.ts';
import { DEFAULT_RETRY_POLICY, type RetryPolicy } from '../../core/retry-policy.ts';
import { callGoogle } from './calls.ts';

const SCOPES = ['https://www.googleapis.com/auth/cloud-platform'];

/** The credentials, endpoints and retry policy for calls of Google's APIs. */
export interface GoogleAccess {
  readonly project: string;
  readonly client: AuthClient;
  /** The service account that `client` impersonates, if it is not that account itself. */
  readonly impersonating: string | undefined;
  readonly endpoint: (service: string) => string;
  readonly retryPolicy: RetryPolicy;
}

async function ownClient(token: string | undefined): Promise<AuthClient> {
  if (!token) return new GoogleAuth({ scopes: SCOPES }).getClient();
  const client = new OAuth2Client();
  client.setCredentials({ access_token: token });
  return client;
}

export function checkNodeVersion(version: string): void {
  if (!breaksGoogleSdk(version)) return;
  const message = `Node ${version} breaks Google's Storage SDK, which then reports "Premature close"`;
  throw new FirnError('refused', message, NODE_REMEDY);
}

export async function googleAccess(
  project: string,
  actAs?: string,
  env = process.env,
  retryPolicy = DEFAULT_RETRY_POLICY,
): Promise<GoogleAccess> {
  checkNodeVersion(process.versions.node);
  const template = env.FIRN_GOOGLE_ENDPOINT ?? 'https://{service}.googleapis.com';
  const endpoint = (service: string) => template.replace('{service}', service);
  const own = await callGoogle('finding Google credentials', retryPolicy, () =>
    ownClient(env.GOOGLE_OAUTH_ACCESS_TOKEN),
  );
  const impersonating = own instanceof JWT && own.email === actAs ? undefined : actAs;
  const client = impersonating
    ? new Impersonated({
        sourceClient: own,
        targetPrincipal: impersonating,
        targetScopes: SCOPES,
        endpoint: endpoint('iamcredentials'),
      })
    : own;
  return { project, client, impersonating, endpoint, retryPolicy };
}

/** An OIDC token that proves to `audience` which service account the runtime is. */
export const fetchIdToken = (
  { client, retryPolicy }: GoogleAccess,
  audience: string,
): Promise<string> =>
  callGoogle('fetching an identity token', retryPolicy, async () => {
    if ('fetchIdToken' in client && typeof client.fetchIdToken === 'function')
      return client.fetchIdToken(audience);
    throw new Error("the default credentials are not a service account's");
  });
