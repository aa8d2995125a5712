import { keyFor } from '../../model/keys/keys.ts';
import { tableColumns } from '../../model/kinds/history/columns.ts';
import { activeTopics, eventsPrefix, type History } from '../../model/kinds/history/settings.ts';
import { Checklist, checkStateObject, ensure, type Finding } from '../core/checklist.ts';
import { MAX_AWAITING_FILES } from './consumer.ts';
import { checkTopic } from './doctor-topic.ts';
import type { DatasetTables, HistoryPorts } from './ports.ts';
import { historyStateStore } from './state.ts';

/** No deploy changes the key of a table that exists. */
async function warnOfOtherKey(
  checks: Checklist,
  { deployment, location }: History,
  tables: DatasetTables,
  table: string,
): Promise<void> {
  const wanted = keyFor(deployment, location);
  if (!wanted || !tables.keyOf) return;
  const actual = await tables.keyOf(table);
  if (actual === wanted) return;
  checks.warn(
    `key of ${table}`,
    `it has ${actual ?? "Google's own key"}, not ${wanted}`,
    'see "Adding or changing a key" in docs/security.md',
  );
}

export async function historyDoctor(settings: History, ports: HistoryPorts): Promise<Finding[]> {
  const { topics, archive, tables, transfers } = ports;
  const checks = new Checklist();
  await checks.check('state', () => checkStateObject(historyStateStore(settings, ports)));
  await checks.check('archive', async () => {
    const first = await archive.create('doctor/probe', Buffer.alloc(0), { probe: ports.newId() });
    const second = await archive.create('doctor/probe', Buffer.alloc(0), { probe: ports.newId() });
    ensure(
      first.metadata.probe === second.metadata.probe,
      'a file was overwritten',
      'report this: events could be doubled',
    );
    return 'a file can be created, and not overwritten';
  });
  const { registry } = ports;
  if (registry) await checks.check('schema registry', () => registry.check());
  for (const topic of activeTopics(settings)) {
    const { table } = topic;
    await checks.check(`topic ${topic.topic}`, () => checkTopic(checks, topic, ports));
    await checks.check(`table ${table}`, async () => {
      await warnOfOtherKey(checks, settings, tables, table);
      const actual = await tables.columns(table);
      const wrong = tableColumns(topic).filter(({ name, type }) => actual[name] !== type);
      ensure(
        wrong.length === 0,
        `it lacks ${wrong.map(({ name, type }) => `${name} ${type}`).join(', ')}`,
        topic.columnsFromSchema ? 'the next run adds them' : "run `cdktf deploy '*'`",
      );
      return `${Object.keys(actual).length} columns`;
    });
    await checks.check(`transfer ${table}`, async () => {
      const { enabled, failure, succeededAt = 0 } = await transfers.status(table);
      const waiting = (await archive.list(eventsPrefix(table))).filter(
        ({ createdAt }) => createdAt >= succeededAt,
      ).length;
      const remedy = 'see "Transfer failed" in docs/runbook.md';
      ensure(!failure, `its last run failed: ${failure?.message}`, remedy);
      ensure(waiting < MAX_AWAITING_FILES, `${waiting} files await it`, remedy);
      return `${enabled ? 'enabled' : 'disabled for a reload'}; ${waiting} files await it`;
    });
  }
  await topics.close();
  return checks.findings;
}
