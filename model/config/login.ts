import { z } from 'zod';
import * as value from './values.ts';

export const isLoopback = (host: string): boolean =>
  /^(?:localhost|127\.0\.0\.1|\[::1\])$/i.test(host);

/** Whether a login that is sent to `url` is safe from those on the way. */
export function isPrivate(url: string): boolean {
  const { protocol, hostname } = new URL(url);
  return protocol === 'https:' || isLoopback(hostname);
}

const notAUrl = (example: string) => `is not a URL; write one such as ${example}`;

function whyNotAUrl(text: string, example: string): string | undefined {
  if (!/^https?:\/\/[^,]+$/i.test(text) || !URL.canParse(text)) return notAUrl(example);
  const { username, password, search, hash } = new URL(text);
  if (username || password || search || hash)
    return 'has a login, a query or a fragment, which would reach logs and Terraform state; remove it, and put the login in a secret';
  return undefined;
}

/** With `aboutKey`, the value is not printed: a URL that is refused may hold a password. */
export const serviceUrl = (example: string) =>
  z
    .string({ error: notAUrl(example) })
    .trim()
    .transform((text, context) => {
      const message = whyNotAUrl(text, example);
      if (message) {
        context.addIssue({ code: 'custom', message, aboutKey: true });
        return z.NEVER;
      }
      const { origin, pathname } = new URL(text);
      return origin + pathname;
    });

// No transform, since a union hides the message of one that fails.
const tokenUrl = z
  .string()
  .trim()
  .superRefine((text, context) => {
    const message =
      whyNotAUrl(text, 'https://login.example.com/oauth2/token') ??
      (isPrivate(text) ? undefined : "would carry the client's secret unencrypted; use https");
    if (message) context.addIssue({ code: 'custom', message, aboutKey: true });
  });

const words = (noun: string) =>
  value.matching(/^[ -~]+$/, `is not ${noun}; use printable ASCII characters`);
export const extensionValue = words("an extension's value");

/** `google`, or a client of an identity provider. Kafka and the registry differ in their extensions. */
export const oauthSchema = <Extensions extends z.ZodType>(extensions: Extensions) =>
  z
    .union(
      [
        z.literal('google'),
        z.strictObject({
          tokenUrl: tokenUrl.describe("The identity provider's token endpoint."),
          scope: words('a scope').optional().describe('Several are parted by spaces.'),
          audience: words('an audience').optional(),
          extensions: extensions.optional(),
        }),
      ],
      {
        error:
          'is not an OAuth login; write google, or a mapping with tokenUrl and, as text, scope, audience and extensions',
      },
    )
    .describe("google for the runtime's own account, or an identity provider's token endpoint.");

export interface OAuthClientConfig {
  readonly tokenUrl: string;
  readonly scope?: string;
  readonly audience?: string;
}
