import { SECOND_MS } from '../../../model/time.ts';
import type { Token } from '../login/tokens.ts';

const seconds = (time: number) => Math.floor(time / SECOND_MS);

/** Google's brokers take the shape of a JWT, with the access token in place of a signature. */
export const googleKafkaToken = ({ value, expiresAt }: Token, email: string): string =>
  [
    JSON.stringify({ typ: 'JWT', alg: 'GOOG_OAUTH2_TOKEN' }),
    JSON.stringify({
      exp: seconds(expiresAt),
      iat: seconds(Date.now()),
      scope: 'kafka',
      sub: email,
    }),
    value,
  ]
    .map((part) => Buffer.from(part).toString('base64url'))
    .join('.');
