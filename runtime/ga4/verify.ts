import pLimit from 'p-limit';
import { type ExportType, sourceTableName } from '../../model/kinds/ga4/export-types.ts';
import { type Ga4Property, sinkTable } from '../../model/kinds/ga4/settings.ts';
import type { Difference, VerifyOptions } from '../core/capabilities.ts';
import { isKind, messageOf } from '../core/errors.ts';
import { CHECKSUM_MODULUS, type Checksum, type SourceDataset } from '../ports/source.ts';
import { Sql } from '../ports/sql.ts';
import { cursorOf, headsOf, type LedgerEntry } from '../staged/ledger.ts';
import { listGa4Tables, PARALLEL_DESCRIBES, sliceFilter } from './check-source.ts';
import { Exclusion } from './exclusion.ts';
import { settledBefore } from './plan-intraday.ts';
import type { Ga4Ports } from './ports.ts';
import { parseSlice, sliceName } from './slices.ts';

const FIRST_DATE = '0001-01-01';
const LAST_DATE = '9999-12-31';

const NOTHING: Checksum = { rows: 0, sum: '0' };

/** The path of the field to sum. Empty if the property excludes it, so only rows are counted. */
function timestampField({ excludeFields }: Ga4Property, type: ExportType): string[] {
  const path = type.endsWith('users')
    ? ['user_info', 'last_active_timestamp_micros']
    : ['event_timestamp'];
  let excluded = Exclusion.of(excludeFields);
  for (const name of path) {
    excluded = excluded.within(name);
    if (excluded.isTotal) return [];
  }
  return path;
}

async function sinkChecksums(settings: Ga4Property, ports: Ga4Ports, from: string, to: string) {
  const { database, viewDialect } = ports;
  const checksums = new Map<string, Checksum>();
  await database.connect(async (connection) => {
    for (const type of settings.exports) {
      const field = timestampField(settings, type);
      const value = field.length > 0 ? viewDialect.value('"RAW"', field, 'INTEGER') : '0';
      const sink = viewDialect.name(sinkTable(settings, type));
      const rows = await connection.query(
        new Sql(
          `SELECT CAST("SOURCE_TABLE_DATE" AS VARCHAR) AS "DAY", COUNT(*) AS "COUNTED", CAST(CAST(COALESCE(SUM(MOD(${value}, ${CHECKSUM_MODULUS})), 0) AS BIGINT) AS VARCHAR) AS "SUMMED" FROM ${sink} WHERE "SOURCE_TABLE_DATE" BETWEEN CAST(? AS DATE) AND CAST(? AS DATE) OR "SOURCE_TABLE_DATE" IS NULL GROUP BY 1`,
          [from, to],
        ),
      );
      for (const { DAY, COUNTED, SUMMED } of rows) {
        const checksum = { rows: Number(COUNTED), sum: String(SUMMED) };
        checksums.set(sliceName({ type, date: String(DAY) }), checksum);
      }
    }
  });
  return checksums;
}

/** Undefined if the source has nothing that the slice should equal; the ledger is used instead. */
async function sourceChecksum(
  source: SourceDataset,
  slice: string,
  field: string[],
  head?: LedgerEntry,
) {
  const table = await source.describe(sourceTableName(parseSlice(slice)));
  if (!table) return undefined;
  const sameTable = head?.detail.version.createdAt === table.version.createdAt;
  const cursor = head && sameTable ? cursorOf(head) : undefined;
  // A snapshot of a table that still streams has no commit time to compare up to.
  if (sameTable && cursor === undefined && table.streaming) return undefined;
  const until = cursor === undefined || settledBefore(table, cursor) ? undefined : cursor;
  return source.checksum(table.name, field, until).catch((error: unknown) => {
    if (until === undefined || !isKind(error, 'refused')) throw error;
    return source.checksum(table.name, field);
  });
}

function problemOf(sink: Checksum, source: Checksum | undefined, head: LedgerEntry | undefined) {
  if (!head) return source ? 'not loaded' : 'rows that Firn did not load';
  if (sink.rows < head.sliceRows)
    return `rows are gone from the sink: ${head.sliceRows} were loaded`;
  if (sink.rows > head.sliceRows)
    return `rows were added to the sink: ${head.sliceRows} were loaded`;
  if (!source) return undefined;
  if (sink.rows !== source.rows) return 'the source has changed';
  return sink.sum === source.sum ? undefined : 'the timestamps differ';
}

/** Compares each slice's rows and timestamps with its table, or its rows with the ledger. */
export async function compareSlices(
  settings: Ga4Property,
  ports: Ga4Ports,
  options: VerifyOptions,
) {
  const { source, warehouse } = ports;
  // Days before the start are no longer Firn's, and a repair must not bring them back.
  const from =
    [options.from ?? '', settings.startDate ?? '', FIRST_DATE].sort().at(-1) ?? FIRST_DATE;
  const to = options.to ?? LAST_DATE;
  // A row with no date is in the sink by mistake, and is reported with any range.
  const isInRange = (date: string) => date === 'null' || (date >= from && date <= to);
  const earlier = headsOf(await warehouse.heads());
  const sinks = await sinkChecksums(settings, ports, from, to);
  const heads = headsOf(await warehouse.heads());
  const tables = await listGa4Tables(source);
  const listed = new Set(tables.map(({ slice }) => slice));
  const wanted = tables.filter(sliceFilter(settings, heads, await warehouse.notes()));

  const slices = [
    ...new Set([...wanted.map(({ slice }) => slice), ...sinks.keys(), ...Object.keys(heads)]),
  ]
    .filter((slice) => settings.exports.includes(parseSlice(slice).type))
    .filter((slice) => isInRange(parseSlice(slice).date))
    // A slice that was published during the comparison may match neither head, so it is skipped.
    .filter((slice) => earlier[slice]?.runId === heads[slice]?.runId)
    .sort();
  async function compareSlice(slice: string): Promise<Difference[]> {
    const sink = sinks.get(slice) ?? NOTHING;
    const field = timestampField(settings, parseSlice(slice).type);
    const differs = (problem: string, sourceRows: number | null = null) => [
      { slice, problem, sourceRows, sinkRows: sink.rows, repairable: listed.has(slice) },
    ];
    try {
      const inSource = listed.has(slice)
        ? await sourceChecksum(source, slice, field, heads[slice])
        : undefined;
      const problem = problemOf(sink, inSource, heads[slice]);
      return problem ? differs(problem, inSource?.rows) : [];
    } catch (error) {
      return differs(`not compared: ${messageOf(error)}`);
    }
  }
  const differences = await pLimit(PARALLEL_DESCRIBES).map(slices, compareSlice);
  return { compared: slices.length, differences: differences.flat() };
}
