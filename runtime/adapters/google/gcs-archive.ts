import { createHash } from 'node:crypto';
import type { File, GetFilesOptions } from '@google-cloud/storage';
import {
  type Archive,
  type ArchivedFile,
  chunksOf,
  type FileContent,
} from '../../ports/archive.ts';
import { unlessStatus } from './calls.ts';
import { GcsAdapter } from './gcs-bucket.ts';

const archivedFileOf = ({ name, metadata }: File): ArchivedFile => ({
  name,
  createdAt: Date.parse(metadata.timeCreated ?? ''),
  bytes: Number(metadata.size),
  metadata: Object.fromEntries(
    Object.entries(metadata.metadata ?? {}).map(([key, value]) => [key, String(value)]),
  ),
});

export class GcsArchive extends GcsAdapter implements Archive {
  async create(
    name: string,
    content: FileContent,
    metadata: Record<string, string>,
  ): Promise<ArchivedFile> {
    // The server checks this before it stores the file. The SDK would check later, and delete it.
    const chunks = chunksOf(content);
    const md5Hash = chunks.reduce((md5, it) => md5.update(it), createHash('md5')).digest('base64');
    const file = this.bucket.file(name);
    const save = () =>
      file.save(chunks, {
        resumable: false,
        validation: false,
        metadata: { md5Hash, metadata, contentType: 'application/x-ndjson' },
        preconditionOpts: { ifGenerationMatch: 0 },
      });
    // Any error may mean that the file exists: without the right to delete, a 412 can be a 403.
    await this.call('writing', name, save).catch(async (error: unknown) => {
      const existing = this.call('reading', name, () => file.getMetadata());
      if (!(await existing.catch(unlessStatus(404)))) throw error;
    });
    return archivedFileOf(file);
  }

  async list(prefix: string): Promise<ArchivedFile[]> {
    const all: ArchivedFile[] = [];
    // Page by page, since an archive may have a million files.
    let next: GetFilesOptions | null = { prefix, autoPaginate: false };
    while (next) {
      const page: GetFilesOptions = next;
      const [files, after] = await this.call('listing', prefix, () => this.bucket.getFiles(page));
      for (const file of files) all.push(archivedFileOf(file));
      next = after ?? null;
    }
    return all;
  }

  async read(name: string): Promise<string> {
    const [content] = await this.call('reading', name, () => this.bucket.file(name).download());
    return content.toString();
  }

  async delete(name: string): Promise<void> {
    await this.call('deleting', name, () => this.bucket.file(name).delete()).catch(
      unlessStatus(404),
    );
  }
}
