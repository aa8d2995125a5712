// The least that a local load must do: one DuckDB statement, with Firn's settings.
import { openWarehouse } from '../dist/runtime/adapters/local/duckdb/instance.js';

const [dataset, file] = process.argv.slice(2);
const instance = await openWarehouse(file);
const connection = await instance.connect();
const made = await connection.runAndReadAll(
  'CREATE TABLE warehouse.events AS SELECT to_json(t) AS raw FROM read_parquet(?) AS t',
  [`${dataset}/*.parquet`],
);
connection.closeSync();
instance.closeSync();
console.log(`${made.value(0, 0)} rows`);
