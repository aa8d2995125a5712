import { type Bucket as SdkBucket, Storage, type StorageOptions } from '@google-cloud/storage';
import type { AuthClient } from 'google-auth-library';
import type { RetryPolicy } from '../../core/retry-policy.ts';
import type { Bucket, ListedObject, StoredObject } from '../../ports/bucket.ts';
import type { GoogleAccess } from './access.ts';
import { callGoogle, unlessStatus } from './calls.ts';

/**
 * Storage 7 has version 9 of the auth library, which expects headers as a plain object. Given the
 * `Headers` of version 10, it sends no credentials. Firn's calls use no other method of the client.
 */
const storageAuthClient = (client: AuthClient) =>
  ({
    getRequestHeaders: async (url?: string) =>
      Object.fromEntries(await client.getRequestHeaders(url)),
  }) as StorageOptions['authClient'];

/** What the adapters of a Cloud Storage bucket share. */
export abstract class GcsAdapter {
  protected readonly bucket: SdkBucket;
  readonly #retryPolicy: RetryPolicy;

  constructor({ project, client, endpoint, retryPolicy }: GoogleAccess, name: string) {
    this.#retryPolicy = retryPolicy;
    this.bucket = new Storage({
      projectId: project,
      authClient: storageAuthClient(client),
      apiEndpoint: endpoint('storage'),
      useAuthWithCustomEndpoint: true,
      retryOptions: { autoRetry: false },
    }).bucket(name);
  }

  protected call<T>(verb: string, name: string, request: () => Promise<T>): Promise<T> {
    return callGoogle(`${verb} gs://${this.bucket.name}/${name}`, this.#retryPolicy, request);
  }
}

export class GcsBucket extends GcsAdapter implements Bucket {
  async read(name: string): Promise<StoredObject | undefined> {
    for (;;) {
      const found = await this.call('reading', name, () =>
        this.bucket.file(name).getMetadata(),
      ).catch(unlessStatus(404));
      if (!found) return undefined;
      const generation = String(found[0].generation);
      // Download that very generation, so that the text matches it. A 404 means it was replaced.
      const content = await this.call('reading', name, () =>
        this.bucket.file(name, { generation }).download(),
      ).catch(unlessStatus(404));
      if (content) return { text: content[0].toString(), generation };
    }
  }

  write(name: string, text: string, generation: string | undefined): Promise<string | undefined> {
    return this.call('writing', name, async () => {
      const file = this.bucket.file(name);
      await file.save(text, {
        resumable: false,
        // On a checksum mismatch the SDK would delete the object, even another worker's write.
        validation: false,
        contentType: 'application/json',
        preconditionOpts: { ifGenerationMatch: generation ?? 0 },
      });
      return String(file.metadata.generation);
    }).catch(unlessStatus(412));
  }

  async delete(name: string): Promise<void> {
    await this.call('deleting', name, () => this.bucket.file(name).delete()).catch(
      unlessStatus(404),
    );
  }

  async list(prefix: string): Promise<ListedObject[]> {
    const [files] = await this.call('listing', prefix, () => this.bucket.getFiles({ prefix }));
    return files.map(({ name, metadata }) => ({
      name,
      bytes: Number(metadata.size),
      createdAt: Date.parse(metadata.timeCreated ?? ''),
    }));
  }
}
