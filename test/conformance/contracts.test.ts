import { ga4Names } from '../../model/kinds/ga4/settings.ts';
import { quoteName } from '../../model/quoting.ts';
import { bucketContract } from '../contracts/bucket.ts';
import { sourceContract } from '../contracts/source.ts';
import { warehouseContract } from '../contracts/warehouse.ts';
import { deployToEmulators } from './support/cloud.ts';
import { snowSql } from './support/snowflake.ts';

const numbersOf = async (query) => (await snowSql(query)).flat().map(Number);

bucketContract(
  'GcsBucket on fake-gcs-server',
  async () => (await (await deployToEmulators()).ports()).stateBucket,
);

sourceContract('BigQuerySource on bqemulator', async () => {
  const cloud = await deployToEmulators();
  const landing = quoteName(...ga4Names(cloud.settings).landing);
  return {
    source: (await cloud.ports()).source,
    write: (table, numbers) =>
      cloud.dataset.write(
        table,
        numbers.map((n) => ({ n })),
      ),
    exported: (folder) =>
      numbersOf(`SELECT RAW:n::INT FROM ${landing} WHERE FILE_NAME LIKE '%${folder}/%'`),
  };
});

warehouseContract('snowflake-sdk on fakesnow', async () => {
  const cloud = await deployToEmulators();
  const { warehouse, landing } = await cloud.ports();
  const names = ga4Names(cloud.settings);
  return {
    warehouse,
    landing,
    sink: `ANALYTICS_${cloud.settings.property}`,
    async land(folder, numbers) {
      for (const [row, n] of numbers.entries()) {
        await snowSql(`INSERT INTO ${quoteName(...names.landing)}
          SELECT PARSE_JSON('{"n":${n}}'), '${names.stagingPrefix}${folder}/part', ${row}`);
      }
    },
    read: (date) =>
      numbersOf(
        `SELECT RAW:n::INT FROM ${cloud.table('ANALYTICS')} WHERE SOURCE_TABLE_DATE = '${date}'`,
      ),
  };
});
