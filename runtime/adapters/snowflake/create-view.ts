import type { ObjectName } from '../../../model/names.ts';
import { quoteName, snowflakeString } from '../../../model/quoting.ts';
import { type Row, Sql } from '../../ports/sql.ts';
import type { CreateView } from '../../ports/views.ts';
import { showObject } from './dialect.ts';

/** Keeps what an administrator has set, except policies, which no clause can copy. */
function replaceView(name: ObjectName, query: string, old: Row = {}): string {
  const secure = String(old.is_secure) === 'true' ? 'SECURE ' : '';
  const comment = old.comment ? ` COMMENT = ${snowflakeString(String(old.comment))}` : '';
  return `CREATE OR REPLACE ${secure}VIEW ${quoteName(...name)} COPY GRANTS COPY TAGS${comment} AS ${query}`;
}

/** `readerRole` is granted each view, unless another team makes the grants. */
export const createSnowflakeView =
  (readerRole: string | undefined): CreateView =>
  (name, query) => {
    const view = quoteName(...name);
    const create = [
      // A view made with COPY GRANTS gets none of the schema's future grants.
      `CREATE VIEW IF NOT EXISTS ${view} AS SELECT NULL AS "PENDING"`,
      replaceView(name, query),
    ];
    const share = readerRole
      ? [`GRANT SELECT ON VIEW ${view} TO ROLE ${quoteName(readerRole)}`]
      : [];
    return {
      statements: [...create, ...share],
      async update(connection) {
        const old = await showObject(connection, 'VIEW', name);
        // `text` is the statement that made the view. A current view is left alone, because
        // replacing it drops its policies and makes the streams on it stale.
        const isCurrent = String(old?.text).endsWith(query);
        const change = old ? [replaceView(name, query, old)] : create;
        for (const statement of [...(isCurrent ? [] : change), ...share]) {
          await connection.query(new Sql(statement));
        }
      },
    };
  };
