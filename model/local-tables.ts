import type { Config } from './config/schema.ts';
import { UsageError } from './errors.ts';
import { histories } from './kinds/history/settings.ts';
import { snowplows } from './kinds/snowplow/settings.ts';
import { syncNames, syncs } from './kinds/sync/settings.ts';

/** DuckDB ignores case, and has all of Snowflake's tables in its schema `main`. */
export function refuseSharedLocalTables(config: Config): void {
  const tables = [
    ...syncs(config).map((it) => ({ name: it.name, place: 'main', table: syncNames(it).sink })),
    ...snowplows(config).map((it) => ({ name: it.name, place: 'main', table: it.table })),
    ...histories(config).flatMap(({ name, dataset, topics }) =>
      topics.map(({ table }) => ({ name, place: dataset, table: [dataset, table] })),
    ),
  ];
  const first = new Map<string, (typeof tables)[number]>();
  for (const it of tables) {
    const local = `${it.place}.${it.table.at(-1)}`.toLowerCase();
    const other = first.get(local) ?? it;
    first.set(local, other);
    if (other.table.join() === it.table.join()) continue;
    throw new UsageError(
      `in local mode ${other.table.join('.')} of ${other.name} and ${it.table.join('.')} of ${it.name} would be one table, ${local}; rename one`,
    );
  }
}
