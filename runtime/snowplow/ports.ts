import type { AtomicType, EnvelopeType } from '../../model/kinds/snowplow/fields.ts';
import type { ObjectName } from '../../model/names.ts';
import type { Checklist } from '../core/checklist.ts';
import type { WorkerPorts } from '../core/lease.ts';
import type { Archive } from '../ports/archive.ts';
import type { Database } from '../ports/sql.ts';
import type { Topics } from '../ports/topics.ts';
import type { CreateView } from '../ports/views.ts';
import type { ReadHashKey } from '../privacy/hash-key.ts';
import type { TableLayout } from './layout.ts';

export interface ChannelStatus {
  /** The offset token of the last committed batch. */
  readonly token: string | undefined;
  /** How many rows Snowflake has rejected. It commits past them. */
  readonly errors: number;
  readonly lastError?: string | undefined;
}

/** A batch's rows, kept until its commit in case Snowflake rejects one. */
export interface KeptRows {
  /** The memory that they take, which is less than their length if they are compressed. */
  readonly bytes: number;
  read(): Promise<Buffer>;
}

export interface Channel {
  readonly opened: ChannelStatus;
  /**
   * Success is not yet a commit. After an error the outcome is unknown: open the channel again.
   * The caller overwrites `rows` once the call has ended, so the result is a copy.
   */
  append(rows: Buffer, token: string): Promise<KeptRows>;
  status(): Promise<ChannelStatus>;
}

/** Snowpipe Streaming, into one table. */
export interface StreamingIngest {
  /** Fences the channel's earlier writer, and discards what that had not committed. */
  open(channel: string, layout: TableLayout): Promise<Channel>;
  /** The names of the table's channels, whichever pipeline has opened them. */
  channels(): Promise<string[]>;
  /** True if no token proves that nothing was loaded. Not so on Snowflake: it drops idle channels. */
  readonly keepsTokens: boolean;
}

export interface PubSubMessage {
  readonly data: Uint8Array;
  readonly time: number;
  ack(): void;
}

export interface Subscription {
  /** Delivers until a limit of unacknowledged bytes. After `onError` it must be called again. */
  listen(onDelivery: (delivery: PubSubMessage) => void, onError: (error: unknown) => void): void;
  /** What is not acknowledged is delivered again. */
  close(): Promise<void>;
  /** The topic that it is attached to. */
  topic(): Promise<string>;
}

export interface EventsDialect {
  readonly types: Readonly<Record<AtomicType | EnvelopeType, string>>;
  /** Whether DESCRIBE failed because there is no such table, or none that the role can see. */
  isAbsent(error: unknown): boolean;
  readonly createView: CreateView;
  /** Drops the tokens of a dropped table, on an engine that would keep them. */
  dropTokens?(table: ObjectName): string;
  /** Lets readers see a table that the loader has made. */
  grantToReaders(table: string): string[];
  /** What a table's owner runs to give the loader's role a privilege. */
  grant(privilege: 'OWNERSHIP' | 'SELECT', table: ObjectName): string[];
}

export interface SnowplowPorts extends WorkerPorts {
  readonly source: { readonly topics: Topics } | { readonly subscription: Subscription };
  readonly stream: StreamingIngest;
  /** For DDL and SHOW. It has no warehouse, and so cannot wake one. */
  readonly database: Database;
  /** For the statements of erasure, retention and cleaning, which need a warehouse. */
  readonly warehouse: Database;
  readonly hashKey: ReadHashKey;
  readonly eventsDialect: EventsDialect;
  readonly archive: Archive;
  /** The checks that only the cloud has. A folder has no deployed config or worker to check. */
  checkEnvironment?(checks: Checklist): Promise<void>;
}
