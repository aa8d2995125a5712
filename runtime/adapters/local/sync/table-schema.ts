import { duckdbString, quoteName } from '../../../../model/quoting.ts';
import { FirnError } from '../../../core/errors.ts';
import type { Field } from '../../../ports/source.ts';
import { fileLiteral, readParquet } from '../duckdb/instance.ts';
import type { FileReader } from '../files/file-reader.ts';
import { readJsonRows } from '../files/json-rows.ts';
import { declaredFields } from './declared-schema.ts';
import { InferredSchema, type ReadOptions } from './inferred-schema.ts';
import { absentFields, mergeFields } from './merge-fields.ts';
import { readingType } from './typed-rows.ts';

export interface SourceFiles {
  readonly parquet: readonly string[];
  readonly json: readonly string[];
  readonly schemaFile: string;
}

/** A table's files, and the fields that they have together. */
export interface TableSchema extends SourceFiles {
  readonly fields: Field[];
  /** The fields of the schema file. */
  readonly declared: readonly Field[];
  /** The fields to read from JSONL. Without JSONL files, the declared fields that Parquet lacks. */
  readonly fromJson: readonly Field[];
}

/** A field that the declared schema lacks is added to it, and not lost. */
export async function readTableSchema(
  files: SourceFiles,
  options: ReadOptions,
  reader: FileReader,
): Promise<TableSchema> {
  const { parquet, json, schemaFile } = files;
  const declared = declaredFields(schemaFile) ?? [];
  let known = declared;
  let absent = declared;
  for (const file of parquet) {
    const fields = await reader.exactFields(file);
    known = mergeFields(known, { file, fields }, declared);
    absent = absentFields(absent, fields);
  }
  const inferred = new InferredSchema(known, options);
  let fileWithRows: string | undefined;
  for (const file of json) {
    for await (const { row } of readJsonRows(file)) {
      inferred.learn(row, file);
      fileWithRows = file;
    }
  }
  const { fields } = inferred;
  // A table without fields would be mistaken for one without rows.
  if (fileWithRows && fields.length === 0) {
    const message = `${fileWithRows} has rows but no fields`;
    throw new FirnError('bad-data', message, `declare its fields in ${schemaFile}`);
  }
  const fromJson = json.length > 0 ? fields : absent;
  return {
    ...files,
    fields,
    declared,
    fromJson: fromJson.filter(({ name }) => name !== '' && options.isRead(name)),
  };
}

/** The table as DuckDB reads it, once its JSON rows are written to `converted`. */
export function relationOf({ parquet, fromJson }: TableSchema, converted: string): string {
  const scans = parquet.length > 0 ? [`SELECT * FROM ${readParquet(parquet)}`] : [];
  if (fromJson.length > 0) {
    const columns = fromJson.map(
      (it) => `${duckdbString(it.name)}: ${duckdbString(readingType(it, 'VARCHAR'))}`,
    );
    const values = fromJson.map(
      (it) => `CAST(${quoteName(it.name)} AS ${readingType(it, 'BLOB')}) AS ${quoteName(it.name)}`,
    );
    scans.push(`SELECT ${values.join(', ')} FROM read_ndjson(${fileLiteral(converted)},
      columns = {${columns.join(', ')}}, records = true, hive_partitioning = false)`);
  }
  return `(${scans.join(' UNION ALL BY NAME ')})`;
}
