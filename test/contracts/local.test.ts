import { onTestFinished } from 'vitest';
import { ga4Names } from '../../model/kinds/ga4/settings.ts';
import { queryWarehouse } from '../../runtime/adapters/local/duckdb/query.ts';
import { FolderBucket } from '../../runtime/adapters/local/folder-bucket.ts';
import { Workspace } from '../../runtime/adapters/local/workspace.ts';
import { systemClock } from '../../runtime/core/clock.ts';
import { localGa4Ports } from '../../runtime/wiring/local/ga4.ts';
import { DuckdbWarehouse } from '../simulation/duckdb-warehouse.ts';
import { MemoryBucket } from '../simulation/memory-bucket.ts';
import { MemoryWarehouse } from '../simulation/memory-warehouse.ts';
import { World } from '../simulation/world.ts';
import { settingsWith, silentLog } from '../support/config.ts';
import { duckdb, jsonl, Project, temporaryFolder } from '../support/folder.ts';
import { bucketContract } from './bucket.ts';
import { sourceContract } from './source.ts';
import { warehouseContract } from './warehouse.ts';

function openLocal() {
  const project = new Project();
  const workspace = new Workspace(project.root);
  onTestFinished(() => workspace.close());
  const ports = localGa4Ports(settingsWith(), workspace, { clock: systemClock, log: silentLog });
  const write = (table, numbers) =>
    project.table(`${table}.jsonl`, jsonl(...numbers.map((n) => ({ n }))));
  return { ...ports, workspace, write };
}

bucketContract('a folder', () => new FolderBucket(temporaryFolder()));

sourceContract('a folder', () => {
  const { source, landing, write } = openLocal();
  const exported = async (folder) =>
    (await duckdb(`SELECT (raw->'n')::INT FROM (${landing.rows([folder]).text})`)).flat();
  return { source, write, exported };
});

warehouseContract(
  'the local warehouse',
  () => {
    const { warehouse, landing, source, write, workspace } = openLocal();
    return {
      warehouse,
      landing,
      sink: 'ANALYTICS_123',
      async land(folder, numbers) {
        write('t', numbers);
        await source.startExport({ table: 't', read: { by: 'extract' }, folder });
      },
      async read(date) {
        const query = `SELECT (raw->'n')::INT AS n FROM ANALYTICS_123 WHERE source_table_date = '${date}'`;
        return (await queryWarehouse(workspace.warehouse, query)).rows.map(({ n }) => n);
      },
    };
  },
  { piped: false },
);

// The simulation's ports keep the same contracts, or it would prove nothing about the real ones.

bucketContract("the simulation's bucket", () => new MemoryBucket(systemClock));

for (const Warehouse of [MemoryWarehouse, DuckdbWarehouse]) {
  warehouseContract(`the simulation's ${Warehouse.name}`, async () => {
    const world = new World(settingsWith(), Warehouse);
    onTestFinished(() => world.warehouse.close());
    await world.pass(0);
    const open = { pass: (_, run) => run(), around: (_, port) => port };
    return {
      ...world.warehouse.ports(open),
      sink: 'ANALYTICS_123',
      land: (folder, numbers) =>
        world.warehouse.land(`${ga4Names(world.settings).stagingPrefix}${folder}/part`, numbers),
      read: (date) => world.sink(`daily/${date}`),
    };
  });
}
