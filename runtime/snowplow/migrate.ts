import { UsageError } from '../../model/errors.ts';
import { tableReference } from '../../model/kinds/snowplow/config.ts';
import { LOAD_TSTAMP } from '../../model/kinds/snowplow/fields.ts';
import { resolveTable, type Snowplow, snowplowNames } from '../../model/kinds/snowplow/settings.ts';
import type { ObjectName } from '../../model/names.ts';
import type { Migration, MigrationStep } from '../core/capabilities.ts';
import { FirnError } from '../core/errors.ts';
import { updateViews } from '../ports/views.ts';
import { TableLayout } from './layout.ts';
import type { SnowplowPorts } from './ports.ts';
import { snowplowStateStore } from './state.ts';
import type { OldTable } from './statements.ts';
import { EventsTable } from './table.ts';

async function findOldTable(
  from: string,
  settings: Snowplow,
  ports: SnowplowPorts,
): Promise<OldTable> {
  const parts = tableReference.safeParse(from);
  if (!parts.success) throw new UsageError(`--from "${from}" ${parts.error.issues[0]?.message}`);
  const name: ObjectName = resolveTable(settings.deployment, parts.data);
  if (name.join() === settings.table.join()) {
    throw new UsageError(`${from} is the table that ${settings.name} loads; leave out --from`);
  }
  const table = new EventsTable(settings, ports);
  const layout = await table.describe(table.sql.nameOf(name));
  if (layout?.columns.has('event_id')) return { name, layout };
  if (layout) throw new UsageError(`${from} has no event_id; name RDB Loader's events table`);
  const grants = ports.eventsDialect.grant('SELECT', name);
  const remedy = `check its name${grants.length > 0 ? `, or have its owner run: ${grants.join('; ')}` : ''}`;
  const message = `there is no table ${name.join('.')} that the loader's role can see`;
  throw new FirnError('not-found', message, remedy);
}

function* differences({ sql }: EventsTable, layout: TableLayout): Generator<MigrationStep> {
  const others = layout.missing.filter(({ name }) => name !== LOAD_TSTAMP);
  if (!layout.columns.has(LOAD_TSTAMP)) {
    yield {
      difference: `The table has no ${LOAD_TSTAMP}, which RDB Loader has added since 4.0.0. Firn loads nothing without it; older rows have NULL there.`,
      sql: [sql.addColumn(LOAD_TSTAMP, 'timestamp')],
    };
  }
  if (others.length > 0) {
    yield {
      difference:
        'The table lacks atomic columns, whose values Snowflake would drop. Firn loads nothing without them.',
      sql: others.map(({ name, type }) => sql.addColumn(name, type)),
    };
  }
  if (layout.limited.length > 0) {
    yield {
      difference: `Text columns with a maximum length: ${layout.limited.length}. An event with a longer value becomes a bad row. Lifting the limits rewrites no data.`,
      sql: layout.limited.map(sql.widen),
    };
  }
}

/** Prepares the table that RDB Loader has loaded, or a fresh one and a view over both. */
export async function migrateFromRdbLoader(
  settings: Snowplow,
  ports: SnowplowPorts,
  { from, apply }: { from: string | undefined; apply: boolean },
): Promise<Migration> {
  const table = new EventsTable(settings, ports);
  const { deduplicated, oldAndNew } = snowplowNames(settings);
  const name = settings.table.join('.');
  const old = from === undefined ? undefined : await findOldTable(from, settings, ports);
  const existing = await table.describe();
  if (existing && !existing.columns.has('event_id')) {
    throw new UsageError(
      `${name} has no event_id, so it is not a table of Snowplow's; give ${settings.name} another table`,
    );
  }
  const layout = TableLayout.completed(existing);

  const ownershipGrants = ports.eventsDialect.grant('OWNERSHIP', settings.table);
  const steps: MigrationStep[] = [];
  if (ownershipGrants.length > 0 && !(existing && (await table.isAlterable()))) {
    const difference = `${existing ? "The loader's role does not own the table" : `If RDB Loader has made ${name}, the loader's role cannot see it`}, and only an owner can add columns. Stop RDB Loader first.`;
    steps.push({ difference, sql: ownershipGrants, forOwner: true });
  }
  if (existing) steps.push(...differences(table, existing));
  else
    steps.push({
      difference: `There is no table ${name} yet. Its text columns get no lengths.`,
      sql: table.sql.create(),
    });
  const views = [
    {
      difference: `RDB Loader removes duplicates, and Firn keeps what the topic has. ${deduplicated[2]} shows each event once. New entities have _schema_version, and no null fields.`,
      view: table.sql.deduplicatedView(layout),
    },
  ];
  if (old) {
    views.push({
      difference: `${oldAndNew[2]} shows each event of ${old.name.join('.')} and ${name} once, and follows new columns.`,
      view: table.sql.oldAndNewView(layout, old),
    });
  }

  if (apply) {
    await table.change(steps.flatMap(({ sql, forOwner }) => (forOwner ? [] : sql)));
    const toUpdate = views.map(({ view }) => view);
    await updateViews(ports.database, toUpdate);
    await snowplowStateStore(settings, ports).readAndUpdate((state) => {
      if (old) state.oldTable = [...old.name];
    });
  }
  steps.push(...views.map(({ difference, view }) => ({ difference, sql: view.statements })));
  return { applied: apply, tables: [], steps };
}
