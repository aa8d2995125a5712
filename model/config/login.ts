import { z } from 'zod';
import * as value from './values.ts';

export const isLoopback = (host: string): boolean =>
  /^(?:localhost|127\.0\.0\.1|\[::1\])$/i.test(host);

/** Whether a login that is sent to `url` is safe from those on the way. */
export function isPrivate(url: string): boolean {
  const { protocol, hostname } = new URL(url);
  return protocol === 'https:' || isLoopback(hostname);
}

/** With `aboutKey`, the value is not printed: a URL that is refused may hold a password. */
export function serviceUrl(example: string) {
  const notAUrl = `is not a URL; write one such as ${example}`;
  return z
    .string({ error: notAUrl })
    .trim()
    .transform((text, context) => {
      const url = /^https?:\/\/[^,]+$/i.test(text) && URL.canParse(text) && new URL(text);
      if (url && !(url.username || url.password || url.search || url.hash))
        return url.origin + url.pathname;
      const message = url
        ? 'has a login, a query or a fragment, which would reach logs and Terraform state; remove it, and put the login in a secret'
        : notAUrl;
      context.addIssue({ code: 'custom', message, aboutKey: true });
      return z.NEVER;
    });
}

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
          tokenUrl: serviceUrl('https://login.example.com/oauth2/token')
            .refine(isPrivate, "would carry the client's secret unencrypted; use https")
            .describe("The identity provider's token endpoint."),
          scope: words('a scope').optional().describe('Several are parted by spaces.'),
          audience: words('an audience').optional(),
          extensions: extensions.optional(),
        }),
      ],
      { error: 'is not an OAuth login; write google, or an object with tokenUrl' },
    )
    .describe("google for the runtime's own account, or an identity provider's token endpoint.");

export interface OAuthClientConfig {
  readonly tokenUrl: string;
  readonly scope?: string;
  readonly audience?: string;
}
