import type { HistoryTopic } from '../../../model/kinds/history/config.ts';
import type { History } from '../../../model/kinds/history/settings.ts';
import { googleNames } from '../../../model/names.ts';
import { FirnError } from '../../core/errors.ts';
import type { HashKey } from '../../privacy/hash-key.ts';
import { ARCHIVE_FORMAT } from '../files.ts';
import type { HistoryPorts } from '../ports.ts';

/** The key, if the topic hashes. The archive records the first that it saw, and refuses another. */
export async function checkedHashKey(
  { deployment }: History,
  { hashFields = [] }: HistoryTopic,
  ports: Pick<HistoryPorts, 'archive' | 'hashKey'>,
): Promise<HashKey | undefined> {
  if (hashFields.length === 0) return undefined;
  const key = await ports.hashKey();
  const secret = googleNames(deployment).hashSecret;
  const { metadata } = await ports.archive.create(`hash-keys/${secret}.jsonl`, Buffer.from('\n'), {
    format: ARCHIVE_FORMAT,
    fingerprint: key.fingerprint,
  });
  if (metadata.fingerprint === key.fingerprint) return key;
  throw new FirnError(
    'refused',
    `the key in ${secret} is not the one that the archived events were hashed with`,
    'put the old key back; if it is lost, see "A lost key" in docs/privacy.md',
  );
}
