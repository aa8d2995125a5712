import { googleSqlName, googleSqlString } from '../../../model/quoting.ts';
import { type Exclusion, isKeyed, keyPaths } from '../../ga4/exclusion.ts';
import type { Field } from '../../ports/source.ts';

/** The two clauses that modify a `SELECT *`, so that fields added later still pass. */
export interface Projection {
  readonly except: readonly string[];
  readonly replace: readonly string[];
}

export const ALL_FIELDS: Projection = { except: [], replace: [] };

/** The value without its excluded parts; undefined if nothing of it is left. */
function pruned(
  field: Field,
  value: string,
  excluded: Exclusion,
  depth: number,
): string | undefined {
  if (excluded.isTotal) return undefined;
  const keys = isKeyed(field) ? excluded.keys : [];
  if (keys.length === 0 && !excluded.touches(field.fields)) return value;

  const record = field.repeated ? `element_${depth}` : value;
  const members = field.fields.flatMap((member) => {
    const name = googleSqlName(member.name);
    const kept = pruned(member, `${record}.${name}`, excluded.within(member.name), depth + 1);
    return kept ? [`${kept} AS ${name}`] : [];
  });
  if (members.length === 0) return undefined;
  if (!field.repeated) return `IF(${value} IS NULL, NULL, STRUCT(${members.join(', ')}))`;
  const listed = keys.map((key) => googleSqlString(key.toLowerCase())).join(', ');
  const unlisted = keyPaths(field).map(
    (path) => `LOWER(IFNULL(CAST(${record}.${path.join('.')} AS STRING), '')) NOT IN (${listed})`,
  );
  const filter = listed && ` WHERE ${unlisted.join(' AND ')}`;
  return `ARRAY(SELECT AS STRUCT ${members.join(', ')} FROM UNNEST(${value}) AS ${record} WITH OFFSET AS place_${depth}${filter} ORDER BY place_${depth})`;
}

export function projectionOf(fields: readonly Field[], excluded: Exclusion): Projection {
  const columns = fields.map((field) => {
    const name = googleSqlName(field.name);
    return { name, value: pruned(field, name, excluded.within(field.name), 0) };
  });
  return {
    except: columns.filter(({ value }) => value === undefined).map(({ name }) => name),
    replace: columns.flatMap(({ name, value }) =>
      value && value !== name ? [`${value} AS ${name}`] : [],
    ),
  };
}
