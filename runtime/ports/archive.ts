export interface ArchivedFile {
  readonly name: string;
  readonly createdAt: number;
  readonly bytes?: number | undefined;
  /** Set as the file is created, and never changed. */
  readonly metadata: Readonly<Record<string, string>>;
}

/** A large file may come in chunks, which saves a copy of it. */
export type FileContent = Buffer | readonly Buffer[];

export const chunksOf = (content: FileContent): readonly Buffer[] =>
  Buffer.isBuffer(content) ? [content] : content;

/** A bucket whose files are written once. */
export interface Archive {
  /** Returns the new file, or the existing one if the name is already taken. */
  create(
    name: string,
    content: FileContent,
    metadata: Record<string, string>,
  ): Promise<ArchivedFile>;
  /** Lists files in the order of their names. */
  list(prefix: string): Promise<ArchivedFile[]>;
  read(name: string): Promise<string>;
}
