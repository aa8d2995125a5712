import { expect, test } from 'vitest';
import { googleAccess } from '../../runtime/adapters/google/access.ts';
import { DataTransfer } from '../../runtime/adapters/google/data-transfer.ts';
import { Front } from './support/front.ts';

const at = (hour) => Date.UTC(2026, 0, 1, hour);
const runAt = (hour, state) => ({ state, startTime: new Date(at(hour)).toISOString() });

test("a transfer's status does not depend on the order of its runs", async () => {
  // The oldest come first, over three pages, and the one that runs is last.
  const runs = [
    ...Array.from({ length: 2100 }, (_, hour) => runAt(hour, 'SUCCEEDED')),
    { ...runAt(2100, 'FAILED'), errorStatus: { message: 'no table' } },
    runAt(2101, 'RUNNING'),
  ];
  const google = await new Front(({ url }) => {
    if (!url.includes('/runs'))
      return { json: { transferConfigs: [{ name: 'c', displayName: 't' }] } };
    const query = new URL(url, 'http://localhost').searchParams;
    const matching = runs.filter(({ state }) => query.getAll('states').includes(state));
    const from = Number(query.get('pageToken'));
    const to = from + Number(query.get('pageSize'));
    const nextPageToken = to < matching.length ? `${to}` : undefined;
    return { json: { transferRuns: matching.slice(from, to), nextPageToken } };
  }).listen();
  const env = { ...process.env, FIRN_GOOGLE_ENDPOINT: google.url };
  const transfers = new DataTransfer(await googleAccess('p', undefined, env), 'US', (it) => it);
  expect(await transfers.status('t')).toEqual({
    enabled: true,
    running: true,
    succeededAt: at(2099),
    failure: { at: at(2100), message: 'no table' },
  });
  expect(google.seen(/\/runs/)).toHaveLength(4);
});
