import { type Consumer, fetchV13 } from '@platformatic/kafka';
import { FirnError } from '../../core/errors.ts';

/** A broker just hangs up on a request that is too new for it, so this asks first. */
export async function checkBrokerVersion(consumer: Pick<Consumer, 'listApis'>): Promise<void> {
  const { key, version } = fetchV13.api;
  const offered = (await consumer.listApis()).find(({ apiKey }) => apiKey === key);
  if (offered && offered.minVersion <= version && version <= offered.maxVersion) return;
  const offer = offered ? `Fetch ${offered.minVersion} to ${offered.maxVersion}` : 'no Fetch';
  throw new FirnError(
    'refused',
    `the Kafka broker offers ${offer}, and Firn needs Fetch ${version}`,
    offered && offered.minVersion > version ? 'upgrade Firn' : 'use Kafka 3.1 or later',
  );
}
