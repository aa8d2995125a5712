import { expect, test } from 'vitest';
import { snowflakeDialect } from '../../../runtime/adapters/snowflake/dialect.ts';
import { snowflakeSinks } from '../../../runtime/adapters/snowflake/sync-dialect.ts';
import { fieldsOf } from '../../../runtime/ports/source.ts';
import { syncSink } from '../../../runtime/sync/sink.ts';
import { syncWith } from '../../support/sync.ts';

test('a column named like a function is in lower case, and a collation is no change of type', async () => {
  const statements = [];
  const connection = {
    async query({ text }) {
      statements.push(text);
      return [
        { name: 'ID', type: "VARCHAR(16777216) COLLATE 'en-ci'" },
        { name: 'current_date', type: 'DATE' },
      ];
    },
  };
  const fields = fieldsOf([
    { name: 'id', type: 'STRING' },
    { name: 'Current_Date', type: 'DATE' },
  ]);
  const own = { definition: '', fields, flatten: true, force: false };
  const table = syncSink(syncWith(), { dialect: snowflakeDialect }, snowflakeSinks());
  await table.prepare(connection, [{ entry: { parent: 'run', detail: { marks: { own } } } }]);
  expect(statements).toEqual([
    expect.stringContaining(`("ID" VARCHAR COLLATE '', "current_date" DATE)`),
    expect.stringMatching(/^DESC/),
  ]);
});
