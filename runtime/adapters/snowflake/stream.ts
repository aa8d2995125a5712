import { promisify } from 'node:util';
import { constants, gzip } from 'node:zlib';
import DataLoader from 'dataloader';
import { z } from 'zod';
import type { ObjectName } from '../../../model/names.ts';
import { quoteName } from '../../../model/quoting.ts';
import { systemClock } from '../../core/clock.ts';
import { FirnError } from '../../core/errors.ts';
import { type Database, Sql } from '../../ports/sql.ts';
import type { Channel, ChannelStatus, StreamingIngest } from '../../snowplow/ports.ts';
import type { StreamingClient } from './streaming-client.ts';

/** A channel takes ten requests a second. */
const BETWEEN_APPENDS_MS = 100;
/** How long a question about one channel waits for those about others. */
const GATHER_MS = 50;

const count = z.coerce.number().optional();
const statusSchema = z
  .object({
    channel_status_code: z.string().nullish(),
    last_committed_offset_token: z.string().nullish(),
    // The one name on opening, and the other later.
    rows_error_count: count,
    rows_errors: count,
    last_error_message: z.string().nullish(),
  })
  .transform((it) => ({
    code: it.channel_status_code,
    token: it.last_committed_offset_token || undefined,
    errors: it.rows_errors ?? it.rows_error_count ?? 0,
    // It may quote an event's value, which does not belong in a log.
    lastError: it.last_error_message?.replace(/(['"]).*\1/s, '$1…$1'),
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
  readonly #statuses = new DataLoader((names: readonly string[]) => this.#ask(names), {
    cache: false,
    batchScheduleFn: (ask) => setTimeout(ask, GATHER_MS),
  });

  /** One statement answers all the lanes that open at once. */
  readonly #listings = new DataLoader(
    async (askers: readonly unknown[]) => Array<string[]>(askers.length).fill(await this.#list()),
    { cache: false, batchScheduleFn: (ask) => setTimeout(ask, GATHER_MS) },
  );

  constructor(client: StreamingClient, connections: Database, table: ObjectName) {
    const [database, schema, name] = table.map(encodeURIComponent);
    this.#database = connections;
    this.#table = table;
    this.#client = client;
    this.#pipe = `databases/${database}/schemas/${schema}/pipes/${name}-STREAMING`;
  }

  async #ask(names: readonly string[]): Promise<(ChannelStatus | Error)[]> {
    const request = { method: 'POST', body: JSON.stringify({ channel_names: names }) } as const;
    const reply = await this.#client.call(
      'asking for commits',
      `/v2/streaming/${this.#pipe}:bulk-channel-status`,
      request,
      true,
    );
    const statuses = statusesSchema.parse(reply).channel_statuses;
    return names.map((name) => {
      const status = statuses[name];
      return status && !status.code?.startsWith('ERR')
        ? status
        : new FirnError(
            'unavailable',
            `the channel ${name} is ${status?.code ?? 'gone'}`,
            'Firn opens it again',
          );
    });
  }

  /** SHOW needs no warehouse. */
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
    const opened = openedSchema.parse(
      await this.#client.call(
        `opening ${name}`,
        `/v2/streaming/${path}`,
        { method: 'PUT', body: '{}' },
        true,
      ),
    );
    let continuationToken = opened.next_continuation_token;
    let rested = Promise.resolve();
    const append = async (rows: Buffer, token: string) => {
      const body = await promisify(gzip)(rows, { level: constants.Z_BEST_SPEED });
      await rested;
      rested = systemClock.sleep(BETWEEN_APPENDS_MS);
      // The tutorial has the first name for the token, and the reference the other two.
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
        false,
      );
      continuationToken = appendedSchema.parse(reply).next_continuation_token;
    };
    return { opened: opened.channel_status, append, status: () => this.#statuses.load(name) };
  }
}
