import { type CopySettings, copyIntoLanding } from '../../../model/layouts.ts';
import { snowflakeString } from '../../../model/quoting.ts';
import { type Database, Sql } from '../../ports/sql.ts';
import { LandingTable } from '../../staged/landing-table.ts';

/** Snowflake's limit on the files in a FILES clause. */
const FILES_PER_COPY = 1000;

export const snowflakeLanding = (database: Database, copySettings: CopySettings) =>
  new LandingTable(database, copySettings.landing, async (connection, files) => {
    for (let at = 0; at < files.length; at += FILES_PER_COPY) {
      const list = files.slice(at, at + FILES_PER_COPY).map(snowflakeString);
      const copy = copyIntoLanding(copySettings, `FILES = (${list.join(', ')})`);
      // Without FORCE a file is skipped for 64 days, even after its rows were deleted.
      await connection.query(new Sql(`${copy} FORCE = TRUE ON_ERROR = ABORT_STATEMENT`));
    }
  });
