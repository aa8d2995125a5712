import pRetry from 'p-retry';
import { z } from 'zod';
import { FirnError, isKind } from '../../core/errors.ts';
import type { RetryPolicy } from '../../core/retry-policy.ts';
import type {
  RegisteredSchema,
  SchemaId,
  SchemaReference,
  SchemaRegistry,
} from '../../ports/schema-registry.ts';
import type { RegistryLogin } from '../login/registry.ts';
import { isTemporary, type JsonReply, requestJson } from './request.ts';

const SCHEMA_NOT_FOUND = 40403;
const SUBJECT_OR_VERSION_NOT_FOUND = [40401, 40402];
const MAX_REFERENCES = 500;

const referenceSchema = z.object({ name: z.string(), subject: z.string(), version: z.int() });
type Reference = z.output<typeof referenceSchema>;

const storedSchema = z.object({
  schema: z.string(),
  schemaType: z.enum(['AVRO', 'PROTOBUF', 'JSON']).nullish(),
  references: z.array(referenceSchema).nullish(),
});
const failureSchema = z.object({ error_code: z.int() });

const errorCodeOf = ({ json }: JsonReply) => failureSchema.safeParse(json).data?.error_code;

export interface SchemaRegistryOptions {
  readonly url: string;
  readonly login: () => Promise<RegistryLogin>;
  readonly retryPolicy: RetryPolicy;
}

/** Reads a registry that has Confluent's API. No error quotes a reply, which may repeat the login. */
export class HttpSchemaRegistry implements SchemaRegistry {
  readonly #options: SchemaRegistryOptions;
  readonly #url: string;
  readonly #name: string;
  #login: Promise<RegistryLogin> | undefined;

  constructor(options: SchemaRegistryOptions) {
    this.#options = options;
    this.#url = options.url.replace(/\/+$/, '');
    this.#name = `the schema registry at ${this.#url}`;
  }

  async schema(id: SchemaId): Promise<RegisteredSchema | undefined> {
    const path = `/schemas/${typeof id === 'number' ? 'ids' : 'guids'}/${encodeURIComponent(id)}`;
    const reply = await this.#get(path);
    if (reply.status === 404 && errorCodeOf(reply) === SCHEMA_NOT_FOUND) return undefined;
    const { schema, schemaType, references } = this.#read(path, reply, storedSchema);
    return {
      type: schemaType ?? 'AVRO',
      text: schema,
      references: await this.#resolve(id, references ?? []),
    };
  }

  async check(): Promise<string> {
    const { length } = this.#read('/subjects', await this.#get('/subjects'), z.array(z.string()));
    return `${this.#url} lists ${length} ${length === 1 ? 'subject' : 'subjects'}`;
  }

  /** A name that comes up twice keeps its first meaning, as it does for Confluent's producers. */
  async #resolve(id: SchemaId, direct: readonly Reference[]): Promise<SchemaReference[]> {
    const resolved: SchemaReference[] = [];
    const names = new Set<string>();
    const refuse = (why: string, remedy: string) =>
      new FirnError('refused', `schema ${id} in ${this.#name} ${why}`, remedy);
    const visit = async (references: readonly Reference[], above: readonly string[]) => {
      for (const reference of references) {
        const label = `${reference.subject} version ${reference.version}`;
        if (above.includes(label)) {
          const circle = [...above, label].join(' -> ');
          throw refuse(`has references in a circle: ${circle}`, 'correct them in the registry');
        }
        if (names.has(reference.name)) continue;
        if (names.add(reference.name).size > MAX_REFERENCES)
          throw refuse(`has more than ${MAX_REFERENCES} references`, 'register it with fewer');
        const stored = await this.#referenced(id, reference);
        await visit(stored.references ?? [], [...above, label]);
        resolved.push({ name: reference.name, text: stored.schema });
      }
    };
    await visit(direct, []);
    return resolved;
  }

  async #referenced(id: SchemaId, { subject, version }: Reference) {
    // Old messages still need a version that was soft-deleted since.
    const path = `/subjects/${encodeURIComponent(subject)}/versions/${version}?deleted=true`;
    const reply = await this.#get(path);
    if (SUBJECT_OR_VERSION_NOT_FOUND.includes(errorCodeOf(reply) ?? 0)) {
      const message = `schema ${id} refers to ${subject} version ${version}, which ${this.#name} lacks`;
      throw new FirnError('not-found', message, 'restore that version in the registry');
    }
    return this.#read(path, reply, storedSchema);
  }

  #read<T>(path: string, reply: JsonReply, expected: z.ZodType<T>): T {
    const found = expected.safeParse(reply.json);
    if (reply.status === 200 && found.success) return found.data;
    const what = reply.status === 200 ? ", but not as a registry's API does" : '';
    const redirect = reply.status >= 300 && reply.status < 400 ? '; Firn follows no redirect' : '';
    const guids = path.startsWith('/schemas/guids/') ? ', and that this registry knows GUIDs' : '';
    const remedy = `check that schemaRegistry.url is the very address of the API, up to /schemas${guids}${redirect}`;
    throw new FirnError('not-found', this.#answered(path, reply) + what, remedy);
  }

  #answered(path: string, reply: JsonReply): string {
    const code = errorCodeOf(reply);
    return `${this.#name} answered ${path} with status ${reply.status}${code ? ` and code ${code}` : ''}`;
  }

  #get(path: string): Promise<JsonReply> {
    const { retries, firstRetryMs } = this.#options.retryPolicy;
    const once = () =>
      this.#getOnce(path).catch((error: unknown) => {
        // The next try reads the secret again, which may have been rotated.
        this.#login = undefined;
        throw error;
      });
    return pRetry(once, {
      retries,
      minTimeout: firstRetryMs,
      randomize: true,
      shouldRetry: ({ error }) => isKind(error, 'unavailable'),
    });
  }

  async #getOnce(path: string): Promise<JsonReply> {
    this.#login ??= this.#options.login();
    const login = await this.#login;
    const reply = await requestJson({
      service: this.#name,
      url: this.#url + path,
      headers: {
        accept: 'application/vnd.schemaregistry.v1+json, application/json',
        ...(await login.headers()),
      },
      tls: login.certificates,
      timeoutMs: this.#options.retryPolicy.requestMs,
    });
    if (reply.status === 401 || reply.status === 403) {
      login.forget?.();
      throw new FirnError('denied', this.#answered(path, reply), login.remedy);
    }
    if (!isTemporary(reply.status)) return reply;
    const remedy = "Firn tries again; if this lasts, see the registry's log";
    throw new FirnError('unavailable', this.#answered(path, reply), remedy);
  }
}
