import { createHash } from 'node:crypto';
import type { File, GetFilesOptions, Bucket as SdkBucket } from '@google-cloud/storage';
import type { RetryPolicy } from '../../core/retry-policy.ts';
import type { Archive, ArchivedFile } from '../../ports/archive.ts';
import type { GoogleAccess } from './access.ts';
import { callGoogle, unlessStatus } from './calls.ts';
import { sdkBucket } from './gcs-bucket.ts';

const archived = ({ name, metadata }: File): ArchivedFile => ({
  name,
  createdAt: Date.parse(metadata.timeCreated ?? ''),
  metadata: Object.fromEntries(
    Object.entries(metadata.metadata ?? {}).map(([key, value]) => [key, String(value)]),
  ),
});

export class GcsArchive implements Archive {
  readonly #bucket: SdkBucket;
  readonly #retryPolicy: RetryPolicy;

  constructor(access: GoogleAccess, name: string) {
    this.#bucket = sdkBucket(access, name);
    this.#retryPolicy = access.retryPolicy;
  }

  #call<T>(verb: string, name: string, request: () => Promise<T>): Promise<T> {
    return callGoogle(`${verb} gs://${this.#bucket.name}/${name}`, this.#retryPolicy, request);
  }

  async create(
    name: string,
    content: Buffer,
    metadata: Record<string, string>,
  ): Promise<ArchivedFile> {
    // Checked by the server before the file exists. The SDK's check comes after, and would delete.
    const md5Hash = createHash('md5').update(content).digest('base64');
    const file = this.#bucket.file(name);
    const existing = async (error: unknown) => {
      const found = await this.#call('reading', name, () => file.getMetadata()).catch(
        unlessStatus(404),
      );
      if (!found) throw error;
    };
    await this.#call(
      'writing',
      name,
      () =>
        file.save(content, {
          resumable: false,
          validation: false,
          metadata: { md5Hash, metadata, contentType: 'application/x-ndjson' },
          preconditionOpts: { ifGenerationMatch: 0 },
        }),
      // Not only after a 412: without the right to delete, a name that is taken may be a 403.
    ).catch(existing);
    return archived(file);
  }

  async list(prefix: string): Promise<ArchivedFile[]> {
    const all: ArchivedFile[] = [];
    // Page by page, since an archive may have a million files.
    let next: GetFilesOptions | null = { prefix, autoPaginate: false };
    while (next) {
      const page: GetFilesOptions = next;
      const [files, after] = await this.#call('listing', prefix, () => this.#bucket.getFiles(page));
      for (const file of files) all.push(archived(file));
      next = after ?? null;
    }
    return all;
  }

  async read(name: string): Promise<string> {
    const [content] = await this.#call('reading', name, () => this.#bucket.file(name).download());
    return content.toString();
  }
}
