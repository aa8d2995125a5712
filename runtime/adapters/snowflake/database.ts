import { promisify } from 'node:util';
import pTimeout from 'p-timeout';
import type Snowflake from 'snowflake-sdk';
import { SECOND_MS, STATEMENT_TIMEOUT_MS } from '../../../model/time.ts';
import type { FirnError } from '../../core/errors.ts';
import type { RetryPolicy } from '../../core/retry-policy.ts';
import { type Connection, type Database, type Row, Sql } from '../../ports/sql.ts';
import { snowflakeDialect } from './dialect.ts';
import { loginError, statementError, statementErrorCode } from './errors.ts';

const LOCK_TIMEOUT_SECONDS = 360;

/** Every session sets these, so that the account's defaults do not matter. */
const sessionParameters = (autocommit: boolean): string[] => [
  `AUTOCOMMIT = ${autocommit ? 'TRUE' : 'FALSE'}`,
  'TRANSACTION_ABORT_ON_ERROR = TRUE',
  `LOCK_TIMEOUT = ${LOCK_TIMEOUT_SECONDS}`,
  `STATEMENT_TIMEOUT_IN_SECONDS = ${STATEMENT_TIMEOUT_MS / SECOND_MS}`,
  "TIMEZONE = 'UTC'",
  "DATE_INPUT_FORMAT = 'AUTO'",
  "DATE_OUTPUT_FORMAT = 'YYYY-MM-DD'",
  "TIMESTAMP_INPUT_FORMAT = 'AUTO'",
  'QUOTED_IDENTIFIERS_IGNORE_CASE = FALSE',
];

export interface SnowflakeLogin {
  readonly account: string;
  readonly user: string;
  readonly role: string;
  readonly warehouse: string | undefined;
  readonly database: string;
  readonly schema: string;
  readonly queryTag: string;
  /** Overrides the address that follows from the account, as PrivateLink needs. */
  readonly url: string | undefined;
  readonly identity:
    | { readonly privateKey: () => Promise<string> }
    | { readonly impersonating: string | undefined };
}

/** A login given as the driver's own options, such as the deployer's. */
export interface DriverLogin {
  readonly user: string;
  readonly options: Snowflake.ConnectionOptions;
}

/** Loads the driver on first use, so that an idle wake-up never pays for it. */
async function loadDriver(): Promise<typeof Snowflake> {
  // The driver reads these at import. Without them it calls every cloud's metadata address.
  process.env.SNOWFLAKE_DISABLE_PLATFORM_DETECTION = 'true';
  process.env.SNOWFLAKE_DISABLE_MINICORE = 'true';
  process.env.SF_TELEMETRY_DISABLE_CONNECTION_SHAPE = 'true';
  const { default: driver } = await import('snowflake-sdk');
  // By default it writes a log file, and evaluates a VARIANT that is not JSON as code.
  driver.configure({ logLevel: 'OFF', jsonColumnVariantParser: JSON.parse });
  return driver;
}

async function driverOptions(login: SnowflakeLogin): Promise<Snowflake.ConnectionOptions> {
  const { account, user, role, warehouse, database, schema, queryTag, url, identity } = login;
  const credentials: Partial<Snowflake.ConnectionOptions> =
    'privateKey' in identity
      ? { authenticator: 'SNOWFLAKE_JWT', privateKey: await identity.privateKey() }
      : {
          authenticator: 'WORKLOAD_IDENTITY',
          workloadIdentityProvider: 'GCP',
          ...(identity.impersonating && {
            workloadIdentityImpersonationPath: [identity.impersonating],
          }),
        };
  return {
    account,
    username: user,
    role,
    database,
    schema,
    queryTag,
    ...(warehouse && { warehouse }),
    ...(url && { accessUrl: url }),
    ...credentials,
  };
}

class Session implements Connection {
  readonly #connection: Snowflake.Connection;
  readonly #timeoutMs: number;
  #unanswered: FirnError | undefined;

  constructor(connection: Snowflake.Connection, timeoutMs: number) {
    this.#connection = connection;
    this.#timeoutMs = timeoutMs;
  }

  async #send({ text, binds }: Sql): Promise<{ rows: Row[]; changed: number }> {
    // The driver may still deliver an unanswered statement. After a ROLLBACK it would run outside
    // the transaction, so nothing more is sent, and the end of the session does the rollback.
    if (this.#unanswered) throw this.#unanswered;
    const answer = new Promise<{ rows: Row[]; changed: number }>((resolve, reject) => {
      this.#connection.execute({
        sqlText: text,
        binds: [...binds],
        complete: (error, statement, rows = []) =>
          error ? reject(error) : resolve({ rows, changed: statement.getNumUpdatedRows() ?? 0 }),
      });
    });
    return pTimeout(answer, { milliseconds: this.#timeoutMs }).catch((cause: unknown) => {
      const error = statementError(cause);
      if (statementErrorCode(cause) === undefined) this.#unanswered = error;
      throw error;
    });
  }

  async query(statement: Sql): Promise<Row[]> {
    return (await this.#send(statement)).rows;
  }

  async execute(statement: Sql): Promise<number> {
    return (await this.#send(statement)).changed;
  }
}

export class SnowflakeDatabase implements Database {
  readonly dialect = snowflakeDialect;
  readonly #login: SnowflakeLogin | DriverLogin;
  readonly #retryPolicy: RetryPolicy;

  constructor(login: SnowflakeLogin | DriverLogin, retryPolicy: RetryPolicy) {
    this.#login = login;
    this.#retryPolicy = retryPolicy;
  }

  async #logIn(): Promise<Snowflake.Connection> {
    const login = this.#login;
    try {
      const options = 'options' in login ? login.options : await driverOptions(login);
      const connection = (await loadDriver()).createConnection({ ...options, application: 'Firn' });
      const loggedIn = new Promise<void>((resolve, reject) => {
        connection.connectAsync((error) => (error ? reject(error) : resolve())).catch(reject);
      });
      await pTimeout(loggedIn, { milliseconds: this.#retryPolicy.requestMs });
      return connection;
    } catch (error) {
      throw loginError(error, login.user);
    }
  }

  async connect<T>(
    work: (connection: Connection) => Promise<T>,
    { autocommit } = { autocommit: true },
  ): Promise<T> {
    const connection = await this.#logIn();
    try {
      const session = new Session(connection, this.#retryPolicy.statementMs);
      await session.execute(
        new Sql(`ALTER SESSION SET ${sessionParameters(autocommit).join(', ')}`),
      );
      return await work(session);
    } finally {
      // Snowflake ends an abandoned session by itself, so a failed logout changes nothing.
      const loggedOut = promisify(connection.destroy).call(connection);
      await pTimeout(loggedOut, { milliseconds: this.#retryPolicy.requestMs }).catch(
        () => undefined,
      );
    }
  }
}
