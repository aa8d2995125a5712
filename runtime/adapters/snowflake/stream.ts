import DataLoader from 'dataloader';
import { z } from 'zod';
import type { ObjectName } from '../../../model/names.ts';
import { quoteName } from '../../../model/quoting.ts';
import { systemClock } from '../../core/clock.ts';
import { FirnError } from '../../core/errors.ts';
import { type Database, Sql } from '../../ports/sql.ts';
import type { Channel, ChannelStatus, StreamingIngest } from '../../snowplow/ports.ts';
import { compressRows, keptCompressed } from './compressed-rows.ts';
import type { StreamingClient } from './streaming-client.ts';

/** A channel takes ten requests a second. */
const BETWEEN_APPENDS_MS = 100;
/** Calls that come within 50 ms of each other share one request. */
const BATCHING = { cache: false, batchScheduleFn: (send: () => void) => setTimeout(send, 50) };

const count = z.coerce.number().optional();
const statusSchema = z
  .object({
    channel_status_code: z.string().nullish(),
    last_committed_offset_token: z.string().nullish(),
    // The reply to opening a channel uses the first name, and a status reply the second.
    rows_error_count: count,
    rows_errors: count,
    last_error_message: z.string().nullish(),
  })
  .transform((status) => ({
    code: status.channel_status_code,
    token: status.last_committed_offset_token || undefined,
    errors: status.rows_errors ?? status.rows_error_count ?? 0,
    // It may quote an event's value, which does not belong in a log.
    lastError: status.last_error_message?.replace(/(['"]).*\1/s, '$1…$1'),
  }));
const appendedSchema = z.object({ next_continuation_token: z.string() });
const openedSchema = appendedSchema.extend({ channel_status: statusSchema });
const statusesSchema = z.object({ channel_statuses: z.record(z.string(), statusSchema) });

/** Snowpipe Streaming's named channels, on a table's default pipe. */
export class SnowpipeStream implements StreamingIngest {
  readonly keepsTokens = false;
  readonly #client: StreamingClient;
  readonly #database: Database;
  readonly #table: ObjectName;
  readonly #pipe: string;
  readonly #statuses = new DataLoader<string, ChannelStatus>(
    (names) => this.#readStatuses(names),
    BATCHING,
  );
  /** One statement answers all the channel writers that start together. */
  readonly #listings = new DataLoader(
    async (calls: readonly unknown[]) => Array<string[]>(calls.length).fill(await this.#list()),
    BATCHING,
  );

  constructor(client: StreamingClient, database: Database, table: ObjectName) {
    this.#client = client;
    this.#database = database;
    this.#table = table;
    const [databaseName, schema, name] = table.map(encodeURIComponent);
    this.#pipe = `databases/${databaseName}/schemas/${schema}/pipes/${name}-STREAMING`;
  }

  async #readStatuses(names: readonly string[]): Promise<(ChannelStatus | Error)[]> {
    const body = JSON.stringify({ channel_names: names });
    const path = `/v2/streaming/${this.#pipe}:bulk-channel-status`;
    const reply = await this.#client.call('asking for commits', path, { method: 'POST', body });
    const statuses = statusesSchema.parse(reply).channel_statuses;
    return names.map((name) => {
      const status = statuses[name];
      if (status && !status.code?.startsWith('ERR')) return status;
      const message = `the channel ${name} is ${status?.code ?? 'gone'}`;
      return new FirnError('unavailable', message, 'Firn opens it again');
    });
  }

  /** Lists the table's channels with SHOW, which needs no running warehouse. */
  async #list(): Promise<string[]> {
    const [database, schema, table] = this.#table;
    const show = new Sql(`SHOW CHANNELS LIKE 'FIRN%' IN SCHEMA ${quoteName(database, schema)}`);
    const rows = await this.#database.connect((connection) => connection.query(show));
    return rows.filter((row) => row.table_name === table).map((row) => String(row.name));
  }

  channels(): Promise<string[]> {
    return this.#listings.load('all');
  }

  async open(name: string): Promise<Channel> {
    const path = `${this.#pipe}/channels/${name}`;
    const request = { method: 'PUT', body: '{}' } as const;
    const opened = openedSchema.parse(
      await this.#client.call(`opening ${name}`, `/v2/streaming/${path}`, request),
    );
    let continuationToken = opened.next_continuation_token;
    let rateLimit = Promise.resolve();
    const append = async (rows: Buffer, token: string) => {
      const body = await compressRows(rows);
      await rateLimit;
      rateLimit = systemClock.sleep(BETWEEN_APPENDS_MS);
      // Snowflake's tutorial calls the token offsetToken, and its reference has the other two.
      const query = new URLSearchParams({
        continuationToken,
        offsetToken: token,
        startOffsetToken: token,
        endOffsetToken: token,
      });
      const headers = { 'Content-Type': 'application/x-ndjson', 'Content-Encoding': 'gzip' };
      const reply = await this.#client.call(
        `appending to ${name}`,
        `/v2/streaming/data/${path}/rows?${query}`,
        { method: 'POST', headers, body },
        { idempotent: false },
      );
      continuationToken = appendedSchema.parse(reply).next_continuation_token;
      return keptCompressed(body);
    };
    return { opened: opened.channel_status, append, status: () => this.#statuses.load(name) };
  }
}
