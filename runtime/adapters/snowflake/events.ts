import { tableAccessSql } from '../../../model/access/privileges.ts';
import { isKind } from '../../core/errors.ts';
import type { EventsDialect } from '../../snowplow/ports.ts';
import { createSnowflakeView } from './create-view.ts';
import { snowflakeSinks } from './sync-dialect.ts';

/** `role` is the loader's. `readerRole`, if given, gets SELECT on what the loader creates. */
export const snowflakeEvents = (role: string, readerRole: string | undefined): EventsDialect => ({
  types: {
    text: 'VARCHAR',
    uuid: 'VARCHAR',
    timestamp: 'TIMESTAMP_NTZ',
    integer: 'INTEGER',
    double: 'DOUBLE PRECISION',
    money: 'NUMBER(18,2)',
    boolean: 'BOOLEAN',
    contexts: 'ARRAY',
    unstruct_event: 'OBJECT',
  },
  isAbsent: (error) => isKind(error, 'denied') && /does not exist/.test(error.message),
  createView: createSnowflakeView(readerRole),
  grantToReaders: snowflakeSinks(readerRole).grantToReaders,
  grant: (privilege, table) => tableAccessSql(privilege, table, role),
});
