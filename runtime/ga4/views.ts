import { EVENT_EXPORTS, type ExportType } from '../../model/kinds/ga4/export-types.ts';
import {
  type Ga4Property,
  ga4Names,
  ga4ViewNames,
  sinkTable,
} from '../../model/kinds/ga4/settings.ts';
import type { ObjectName } from '../../model/names.ts';
import { quoteName } from '../../model/quoting.ts';
import type { View } from '../ports/views.ts';
import type { LedgerNote } from '../staged/ledger.ts';
import { knownColumns, type ViewColumn } from './columns.ts';
import type { KeyedList, ViewDialect } from './ports.ts';
import { statusViews } from './status-views.ts';

const VALUE_SLOTS = ['string_value', 'int_value', 'float_value', 'double_value'];
const MAX_NAME_CHARACTERS = 250;
/** The years 1 to 9999 in microseconds. Far outside them, making a timestamp fails the query. */
const TIMESTAMP_RANGE = 'BETWEEN -62135596800000000 AND 253402300799999999';

export const EVENT_PARAMS: KeyedList = { name: 'event_params', keyPaths: [['key']] };
const EVENT_LISTS: KeyedList[] = [EVENT_PARAMS, { name: 'user_properties', keyPaths: [['key']] }];
/** In the user tables `key` is a slot, and the property's name is beside its value. */
const USER_LISTS: KeyedList[] = [
  { name: 'user_properties', keyPaths: [['value', 'user_property_name'], ['key']] },
];

function typed(dialect: ViewDialect, { path, type }: ViewColumn): string {
  const value = dialect.value('"RAW"', path, type);
  const name = path.at(-1) ?? '';
  if (type === 'STRING' && name.endsWith('_date')) return dialect.compactDate(value);
  const isTime = type === 'INTEGER' && /_timestamp(_micros)?$/.test(name);
  if (!isTime) return value;
  return dialect.fromMicroseconds(`CASE WHEN ${value} ${TIMESTAMP_RANGE} THEN ${value} END`);
}

/** Selects the typed columns of a sink's rows. `passThrough` names columns to pass through unchanged. */
export function typedQuery(
  dialect: ViewDialect,
  columns: readonly ViewColumn[],
  {
    lists,
    passThrough,
    rows,
  }: { lists: readonly KeyedList[]; passThrough: readonly string[]; rows: string },
): string {
  const flattened = lists.map((list) => ({
    name: `${list.name.toUpperCase()}__FLATTENED`,
    value: dialect.byKey('"RAW"', list, VALUE_SLOTS),
  }));
  const taken = new Set(['RAW', 'RUN_ID', ...passThrough, ...flattened.map(({ name }) => name)]);
  const fromSource = columns.map((column) => {
    const plain = column.path.join('__').toUpperCase().slice(0, MAX_NAME_CHARACTERS) || '_';
    let name = plain;
    for (let copy = 2; taken.has(name); copy++) name = `${plain}_${copy}`;
    taken.add(name);
    return { name, value: typed(dialect, column) };
  });
  const select = [
    ...[...fromSource, ...flattened].map(({ name, value }) => `${value} AS ${quoteName(name)}`),
    ...passThrough.map((name) => quoteName(name)),
    `${dialect.value('"RUN_ID"', [], 'STRING')} AS "RUN_ID"`,
  ];
  return `SELECT\n  ${select.join(',\n  ')}\nFROM ${rows}`;
}

/** Each date's rows from the first of `sinks` that has any. */
function bestRows(sinks: readonly { type: ExportType; table: string }[]): string {
  const selects = sinks.map(({ type, table }, at) => {
    const better = sinks
      .slice(0, at)
      .map(
        (sink) =>
          `"SOURCE_TABLE_DATE" NOT IN (SELECT DISTINCT "SOURCE_TABLE_DATE" FROM ${sink.table} WHERE "SOURCE_TABLE_DATE" IS NOT NULL)`,
      );
    const filter = better.length > 0 ? ` WHERE ${better.join(' AND ')}` : '';
    return `SELECT "RAW", "RUN_ID", "SOURCE_TABLE_DATE", '${type}' AS "SOURCE_EXPORT" FROM ${table}${filter}`;
  });
  return `(\n  ${selects.join('\n  UNION ALL ')}\n) AS best`;
}

/** All of a property's views, from the columns noted so far. */
export function ga4Views(
  settings: Ga4Property,
  dialect: ViewDialect,
  notes: readonly LedgerNote[],
): View[] {
  const { sinks } = settings;
  const tableOf = (type: ExportType) => dialect.name(sinkTable(settings, type));
  const names = ga4ViewNames(settings);
  const passThrough = ['SOURCE_TABLE_DATE'];

  const views: [ObjectName, string][] = sinks.map((type) => [
    names.typed(type),
    typedQuery(dialect, knownColumns(notes, [type]), {
      lists: EVENT_EXPORTS.includes(type) ? EVENT_LISTS : USER_LISTS,
      passThrough,
      rows: tableOf(type),
    }),
  ]);
  const events = EVENT_EXPORTS.filter((type) => sinks.includes(type));
  if (events.length > 0) {
    const query = typedQuery(dialect, knownColumns(notes, events), {
      lists: EVENT_LISTS,
      passThrough: [...passThrough, 'SOURCE_EXPORT'],
      rows: bestRows(events.map((type) => ({ type, table: tableOf(type) }))),
    });
    views.push([names.events, query]);
  }
  const status = statusViews(dialect, ga4Names(settings).ledger, names.slices);
  views.push([names.slices, status.slices], [names.status, status.exports]);
  return views.map(([view, query]) => dialect.createView(view, query));
}
