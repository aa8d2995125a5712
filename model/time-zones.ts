import { DAY_MS } from './time.ts';

/** Cached, since making a format is slow. */
const zoneFormats = new Map<string, Intl.DateTimeFormat>();

/** Throws a RangeError if there is no such zone. */
function offsetAt(timeZone: string, instant: number): string {
  const format =
    zoneFormats.get(timeZone.toLowerCase()) ??
    new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  zoneFormats.set(timeZone.toLowerCase(), format);
  return format.format(instant).split('GMT')[1] || '+00:00';
}

/**
 * As `-05:00`, for a zone such as America/New_York. Undefined if there is no such zone, or if its
 * clocks skip or repeat `localTime`.
 */
export function offsetInZone(zone: string, localTime: string): string | undefined {
  // An abbreviation such as IST stands for several zones.
  if (!zone.includes('/')) return undefined;
  try {
    const near = [-DAY_MS, DAY_MS].map((ms) => offsetAt(zone, Date.parse(`${localTime}Z`) + ms));
    const fitting = [...new Set(near)].filter(
      (offset) => offsetAt(zone, Date.parse(localTime + offset)) === offset,
    );
    return fitting.length === 1 ? fitting[0] : undefined;
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}
