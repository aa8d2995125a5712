import { z } from 'zod';
import type { ObjectName } from '../../../model/names.ts';
import { quoteName, snowflakeString } from '../../../model/quoting.ts';
import { type Database, Sql } from '../../ports/sql.ts';
import type { Pipe } from '../../staged/warehouse.ts';

const statusSchema = z.object({
  executionState: z.string(),
  pendingFileCount: z.number().default(0),
  lastIngestedTimestamp: z.string().optional(),
  channelErrorMessage: z.string().nullish(),
  error: z.string().nullish(),
});

export const snowpipe = (database: Database, name: ObjectName): Pipe => ({
  async status() {
    // A system function wants a constant, so the name is not bound.
    const statement = `SELECT SYSTEM$PIPE_STATUS(${snowflakeString(quoteName(...name))}) AS "STATUS"`;
    const [row] = await database.connect((connection) => connection.query(new Sql(statement)));
    const status = statusSchema.parse(JSON.parse(String(row?.STATUS)));
    return {
      state: status.executionState,
      lastError: status.error || status.channelErrorMessage || undefined,
      pendingFiles: status.pendingFileCount,
      lastIngestedAt: Date.parse(status.lastIngestedTimestamp ?? '') || undefined,
    };
  },
});
