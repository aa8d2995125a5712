import { z } from 'zod';
import { extensionValue, isLoopback, isPrivate, oauthSchema, serviceUrl } from './login.ts';
import * as value from './values.ts';

const extensions = z
  .strictObject({
    logicalCluster: extensionValue.optional().describe("The registry's id, such as lsrc-a1b2c3."),
    identityPoolId: extensionValue.optional(),
  })
  .describe('What Confluent Cloud needs beside the token.');

function isGoogles(url: string): boolean {
  const { hostname } = new URL(url);
  return /^managedkafka[\w.-]*\.googleapis\.com$/.test(hostname) || isLoopback(hostname);
}

export const schemaRegistrySchema = z
  .strictObject({
    url: serviceUrl('https://registry.example.com').describe(
      "Where the registry's API is: the part before /schemas and /subjects.",
    ),
    secret: value.secretId
      .optional()
      .describe(
        'A JSON secret with username and password, or token, or clientId and clientSecret; and ca, cert and key as PEM.',
      ),
    oauth: oauthSchema(extensions).optional(),
  })
  .refine(({ url, secret, oauth }) => !(secret || oauth) || isPrivate(url), {
    path: ['url'],
    message: 'would carry the login unencrypted; use https',
  })
  .refine(({ url, oauth }) => oauth !== 'google' || isGoogles(url), {
    path: ['url'],
    message:
      "is not Google's registry, and would be sent the runtime's Google token; use an address under https://managedkafka.googleapis.com, or another login",
  })
  .refine(({ secret, oauth }) => typeof oauth !== 'object' || secret !== undefined, {
    path: ['secret'],
    message: 'is missing; name the secret that holds clientId and clientSecret',
  });
export type SchemaRegistryConfig = z.output<typeof schemaRegistrySchema>;
