import type { EnvelopeType } from '../../model/kinds/snowplow/fields.ts';

/** What an Iglu URI means for the table. */
export interface SchemaColumns {
  readonly columns: Readonly<Record<EnvelopeType, string>>;
  readonly version: string;
  readonly skipped: boolean;
}

const URI = /^iglu:([\w.-]{1,256})\/([\w.-]{1,256})\/[\w-]{1,64}\/((\d{1,9})-\d{1,9}-\d{1,9})$/;
/** Junk can have a new URI in every event. */
const MAX_REMEMBERED = 10_000;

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
  const known = new Map<string, SchemaColumns>();
  return (uri: string): SchemaColumns | undefined => {
    const remembered = known.get(uri);
    if (remembered) return remembered;
    const [, vendor, name = '', version = '', major = ''] = URI.exec(uri) ?? [];
    if (vendor === undefined) return undefined;
    const skipped = criteria.some((criterion) => criterion.test(uri));
    const stem = stemOf(vendor, name, major);
    const columns = { contexts: `contexts_${stem}`, unstruct_event: `unstruct_event_${stem}` };
    const use = { columns, version, skipped };
    if (known.size >= MAX_REMEMBERED) known.clear();
    known.set(uri, use);
    return use;
  };
}
export type SchemaReader = ReturnType<typeof schemaReader>;
