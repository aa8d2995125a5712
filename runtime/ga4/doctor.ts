import { type Ga4Property, ga4Names } from '../../model/kinds/ga4/settings.ts';
import { demand, Examination } from '../core/checklist.ts';
import { Lease, LeaseTaken } from '../core/lease.ts';
import type { Finding } from '../core/pipeline.ts';
import type { StateStore } from '../core/state-store.ts';
import { sql } from '../ports/sql.ts';
import { lastTurn } from '../staged/ledger.ts';
import { runFolder } from '../staged/run.ts';
import { Delivery } from '../staged/staged-files.ts';
import type { State } from '../staged/state.ts';
import { CANARY_ROWS, canaryLoad, Scratch } from './canary.ts';
import { listGa4Tables } from './check-source.ts';
import { Exclusion } from './exclusion.ts';
import type { Ga4Ports } from './ports.ts';

async function checkSource({ exports, excludeFields }: Ga4Property, { source }: Ga4Ports) {
  const tables = (await listGa4Tables(source)).sort((a, b) => a.date.localeCompare(b.date));
  const newest = exports.flatMap((type) => tables.findLast((table) => table.type === type) ?? []);
  demand(
    newest.length > 0,
    `the dataset has no table of ${exports.join(', ')}`,
    'check the property id and its BigQuery link; the first export takes up to a day',
  );
  const schemas = await Promise.all(newest.map(({ name }) => source.fields(name)));
  const unknown = excludeFields.filter(
    (field) => !schemas.some((schema) => Exclusion.of([field]).touches(schema)),
  );
  demand(
    unknown.length === 0,
    `the newest tables have no field ${unknown.join(', ')}, so nothing is left out for it`,
    'correct excludeFields',
  );
  return `${tables.length} GA4 tables; the newest is of ${tables.at(-1)?.date}`;
}

async function checkLedger(settings: Ga4Property, { database, warehouse }: Ga4Ports) {
  const fence = database.dialect.table(ga4Names(settings).fence);
  const rows = await database.connect((it) => it.query(sql`SELECT "TURN" FROM ${fence}`));
  const heads = await warehouse.heads();
  const usable = rows.length === 1 && Number(rows[0]?.TURN) <= lastTurn(heads);
  demand(
    usable,
    `the fence has ${rows.length} rows, or is past the ledger's turn ${lastTurn(heads)}`,
    `leave one row in ${fence.text}, with TURN = 0`,
  );
  return `${heads.length} slices, at turn ${lastTurn(heads)}`;
}

/** Sends the canary the whole way, and stops at the first leg that it does not survive. */
async function sendCanary(
  settings: Ga4Property,
  ports: Ga4Ports,
  it: Examination,
  store: StateStore<State>,
) {
  const { clinic, landing, pipe, stagingBucket } = ports;
  const { stagingPrefix } = ga4Names(settings);
  const runId = `doctor-${ports.newId()}`;
  const folder = runFolder(runId, 1);
  const loads = [canaryLoad(runId, folder, CANARY_ROWS)];
  const delivery = new Delivery(ports, stagingPrefix);
  const scratch = new Scratch(ports, settings.property, folder);
  const landed = async () => (await landing.count([folder])).get(folder) ?? 0;
  const staged = () => stagingBucket.list(`${stagingPrefix}run=${runId}/`);

  const exported = await it.check('canary: export', async () => {
    const counts = [
      await clinic.exportCanary(folder, false),
      await clinic.exportCanary(runFolder(runId, 2), true),
    ];
    demand(
      counts[0] === CANARY_ROWS && counts[1] === 0,
      `exports of ${CANARY_ROWS} and 0 rows reported ${counts.join(' and ')}`,
      'remove intraday from exports, and report this',
    );
    return 'a full and an empty export each counted their rows';
  });
  if (exported && pipe) {
    await it.check('canary: pipe', async () => {
      const state = await delivery.awaitPipe(loads, Infinity);
      const rows = await landed();
      demand(
        rows === CANARY_ROWS,
        `the pipe (${state}) delivered ${rows} of ${CANARY_ROWS} rows in time`,
        'loads still work, by COPY; see "Pipe stopped" in docs/runbook.md',
      );
      return 'the pipe heard of the file and loaded it';
    });
    await it.check('canary: copy', async () => {
      const files = (await staged()).filter(
        ({ name, bytes }) => name.includes(folder) && bytes > 0,
      );
      await landing.reload(
        [],
        files.map(({ name }) => name.slice(stagingPrefix.length)),
      );
      const rows = await landed();
      demand(
        rows === CANARY_ROWS,
        `after a COPY of the same file, ${rows} distinct rows have landed, not ${CANARY_ROWS}`,
        'report this: a late delivery would fail its load',
      );
      return 'a row that comes by COPY and by the pipe counts once';
    });
  }
  if (exported && (await it.check('canary: publish', () => scratch.publishTwiceAtOnce()))) {
    await it.check('canary: rollback', () => scratch.rollBack());
    await it.check('canary: rows', () => scratch.compareRows(settings.excludeNulls));
    await it.check('canary: view', () => scratch.readView());
  }
  await it.check('canary: clean-up', async () => {
    await scratch.drop();
    for (const { name } of await staged()) await stagingBucket.delete(name);
    await landing.sweep(store.state.runs.map(({ id }) => id));
    return 'scratch objects, files and landed rows are removed';
  });
}

export async function doctor(
  settings: Ga4Property,
  ports: Ga4Ports,
  store: StateStore<State>,
): Promise<Finding[]> {
  const it = new Examination();
  // With the lease, no worker sweeps the canary out of the landing table.
  const lease = new Lease(store, ports.clock, ports.newId(), ports.leaseMs);
  const leased = await it.check('state', async () => {
    await store.read();
    await lease.acquire().catch((error: unknown) => {
      const remedy = 'run `firn pause`, wait for the worker to stop, try again, and `firn resume`';
      demand(!(error instanceof LeaseTaken), 'a worker is loading this property', remedy);
      throw error;
    });
    return 'the state object can be read and written';
  });
  await it.check('source tables', () => checkSource(settings, ports));
  const reached = await it.check('ledger', () => checkLedger(settings, ports));
  await ports.clinic.examine(it);
  if (leased && reached) await sendCanary(settings, ports, it, store);
  else it.skip('canary', 'it needs the state object and the ledger');
  if (leased) await lease.release(() => undefined);
  return it.findings;
}
