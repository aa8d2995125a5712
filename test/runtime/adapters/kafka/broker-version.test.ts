import { expect, test } from 'vitest';
import { checkBrokerVersion } from '../../../../runtime/adapters/kafka/broker-version.ts';

const check = (minVersion, maxVersion) =>
  checkBrokerVersion({ listApis: async () => [{ apiKey: 1, minVersion, maxVersion }] });

test('a broker must offer Fetch 13', async () => {
  await expect(check(0, 13)).resolves.toBeUndefined();
  await expect(check(0, 12)).rejects.toMatchObject({
    kind: 'refused',
    message: 'the Kafka broker offers Fetch 0 to 12, and Firn needs Fetch 13',
    remedy: 'use Kafka 3.1 or later',
  });
  await expect(check(14, 20)).rejects.toMatchObject({ remedy: 'upgrade Firn' });
});
