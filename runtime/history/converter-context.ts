import type { HistoryTopic } from '../../model/kinds/history/config.ts';
import type { History } from '../../model/kinds/history/settings.ts';
import type { HistoryPorts } from './ports.ts';
import type { ConverterContext } from './rows.ts';
import { SchemaColumns } from './schema-columns.ts';
import { SchemaDecoders } from './schemas/decoders.ts';
import { checkedHashKey } from './shaping/hash-key.ts';

/** Makes no call for a topic that neither hashes nor takes columns from schemas. */
export const openContext = async (
  settings: History,
  topic: HistoryTopic,
  ports: HistoryPorts,
  schemaColumns?: SchemaColumns,
): Promise<ConverterContext> => ({
  decoders: ports.registry && new SchemaDecoders(ports.registry),
  hashKey: await checkedHashKey(settings, topic, ports),
  schemaColumns: schemaColumns ?? (await SchemaColumns.open(topic, ports)),
});
