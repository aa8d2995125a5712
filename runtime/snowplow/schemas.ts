import type { EnvelopeType } from '../../model/kinds/snowplow/fields.ts';

/** What an Iglu URI means for the table. */
export interface SchemaColumns {
  readonly columns: Readonly<Record<EnvelopeType, string>>;
  readonly version: string;
  readonly skipped: boolean;
}

const URI = /^iglu:([\w.-]{1,256})\/([\w.-]{1,256})\/[\w-]{1,64}\/((\d{1,9})-\d{1,9}-\d{1,9})$/;
/** Junk can have a new URI in every event. */
const MAX_CACHED = 10_000;

/** The column naming rule of Snowplow's loaders. It gives only letters, digits and underscores. */
function stemOf(vendor: string, name: string, major: string): string {
  const snake = name.replace(/[.-]/g, '_').replace(/(?<=[^A-Z_])(?=[A-Z])/g, '_');
  return `${vendor.replace(/[.-]/g, '_')}_${snake}_${Number(major)}`.toLowerCase();
}

/** Returns a cached parser of URIs, which gives undefined for one that is not Iglu's. */
export function schemaReader(skipSchemas: readonly string[]) {
  const criteria = skipSchemas.map(
    (it) => new RegExp(`^${it.replaceAll('.', '\\.').replaceAll('*', '\\d+')}$`),
  );
  const cache = new Map<string, SchemaColumns>();
  return (uri: string): SchemaColumns | undefined => {
    const cached = cache.get(uri);
    if (cached) return cached;
    const [, vendor, name = '', version = '', major = ''] = URI.exec(uri) ?? [];
    if (vendor === undefined) return undefined;
    const skipped = criteria.some((criterion) => criterion.test(uri));
    const stem = stemOf(vendor, name, major);
    const columns = { contexts: `contexts_${stem}`, unstruct_event: `unstruct_event_${stem}` };
    const target = { columns, version, skipped };
    if (cache.size >= MAX_CACHED) cache.clear();
    cache.set(uri, target);
    return target;
  };
}
export type SchemaReader = ReturnType<typeof schemaReader>;
