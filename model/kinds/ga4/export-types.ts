import { calendarDate } from '../../time.ts';

export const EXPORT_TYPES = [
  'daily',
  'intraday',
  'users',
  'pseudonymous_users',
  'fresh_daily',
] as const;
export type ExportType = (typeof EXPORT_TYPES)[number];

export const DEFAULT_EXPORTS = ['daily', 'intraday', 'users', 'pseudonymous_users'] as const;

/** The best source of a date's events comes first. */
export const EVENT_EXPORTS: readonly ExportType[] = ['daily', 'fresh_daily', 'intraday'];

export const RELOAD_POLICIES = ['on-change', 'after-72h', 'never'] as const;
export type ReloadPolicy = (typeof RELOAD_POLICIES)[number];

/** The sink prefixes are those of Snowflake's own connector, so its users' queries keep working. */
const PREFIXES: Record<ExportType, { source: string; sink: string }> = {
  daily: { source: 'events', sink: 'ANALYTICS' },
  intraday: { source: 'events_intraday', sink: 'ANALYTICS_INTRADAY' },
  users: { source: 'users', sink: 'USERS' },
  pseudonymous_users: { source: 'pseudonymous_users', sink: 'PSEUDONYMOUS_USERS' },
  fresh_daily: { source: 'events_fresh', sink: 'ANALYTICS_FRESH' },
};

/** One source table's rows in a sink. */
export interface Ga4Slice {
  readonly type: ExportType;
  /** The day in the property's time zone, as `2026-01-31`. */
  readonly date: string;
}

export const datasetName = (property: string): string => `analytics_${property}`;

export const sinkName = (property: string, type: ExportType): string =>
  `${PREFIXES[type].sink}_${property}`;

export const sourceTableName = ({ type, date }: Ga4Slice): string =>
  `${PREFIXES[type].source}_${date.replaceAll('-', '')}`;

/** Undefined for any table that GA4 did not name, such as `events_20260131_backup`. */
export function sliceOfTable(table: string): Ga4Slice | undefined {
  const [, prefix, suffix = ''] = /^(.+)_(\d{8})$/.exec(table) ?? [];
  const type = EXPORT_TYPES.find((candidate) => PREFIXES[candidate].source === prefix);
  const date = calendarDate(suffix);
  return type && date ? { type, date } : undefined;
}
