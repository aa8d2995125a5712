import type { Config } from './config/schema.ts';
import { UsageError } from './errors.ts';
import { KINDS } from './kinds/index.ts';
import { pipelinesOf } from './pipelines.ts';

/** DuckDB ignores case, and has all of Snowflake's tables in its schema `main`. */
export function refuseSharedLocalTables(config: Config): void {
  const tables = pipelinesOf(config).flatMap(({ kind, name, settings }) =>
    (KINDS[kind].localTables?.(settings) ?? []).map((table) => ({ ...table, name })),
  );
  const first = new Map<string, (typeof tables)[number]>();
  for (const it of tables) {
    const local = `${it.schema}.${it.table.at(-1)}`.toLowerCase();
    const other = first.get(local) ?? it;
    first.set(local, other);
    if (other.table.join() === it.table.join()) continue;
    throw new UsageError(
      `in local mode ${other.table.join('.')} of ${other.name} and ${it.table.join('.')} of ${it.name} would be one table, ${local}; rename one`,
    );
  }
}
