export interface ArchivedFile {
  readonly name: string;
  readonly createdAt: number;
  /** Set as the file is created, and never changed. */
  readonly metadata: Readonly<Record<string, string>>;
}

/** A bucket whose files are written once. */
export interface Archive {
  /** Returns the file that has the name afterwards: this one, or one that was there before. */
  create(name: string, content: Buffer, metadata: Record<string, string>): Promise<ArchivedFile>;
  /** In the order of their names. */
  list(prefix: string): Promise<ArchivedFile[]>;
  read(name: string): Promise<string>;
}
