import { activeTopics, type History } from '../../../model/kinds/history/settings.ts';
import { FirnError } from '../../core/errors.ts';
import { batchReader } from '../batch.ts';
import { openContext } from '../converter-context.ts';
import type { HistoryPorts } from '../ports.ts';
import { type ArchivedBatch, type Turn, takeTurn } from '../turn.ts';

/** Takes a turn for the function that holds the lease. It touches no state, and only adds files. */
export async function serveTurn(
  settings: History,
  ports: HistoryPorts,
  turn: Turn,
): Promise<ArchivedBatch[]> {
  const topic = activeTopics(settings).find(({ table }) => table === turn.table);
  if (!topic || turn.positions.some(({ source }) => source.topic !== topic.topic)) {
    const message = `${settings.name} does not read that topic into ${turn.table}`;
    throw new FirnError('refused', message, 'the next run has the config that is now deployed');
  }
  const batches: ArchivedBatch[] = [];
  try {
    const context = await openContext(settings, topic, ports);
    const readBatch = batchReader(ports.topics, topic, context, settings.batchSize);
    await takeTurn(ports, readBatch, turn, async (batch) => void batches.push(batch));
  } finally {
    await ports.topics.close();
  }
  return batches;
}
