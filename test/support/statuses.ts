// What a pipeline's `status` returns, for tests of what renders it.

const AT = '2026-03-10T12:00:00.000Z';

export const sliceOn = (date) => ({
  date,
  state: 'loaded',
  rows: 1000 + Number(date.slice(8)) * 37,
  loads: 1,
  bytesBilled: 10_000_000,
  loadedAt: AT,
});

export const streamWith = (fields = {}) => ({
  name: 'daily',
  sink: 'ANALYTICS_123',
  rows: 123_456_789_012,
  loaded: 1095,
  waiting: 0,
  newestDate: '2026-03-09',
  freshAt: AT,
  lagMs: 90_000_000,
  cursor: AT,
  bytesBilled: 123_456_789_012,
  slices: [],
  ...fields,
});

export const problemWith = (fields = {}) => ({
  state: 'failing',
  message: 'the state cannot be read',
  remedy: 'run `firn doctor`',
  at: AT,
  ...fields,
});

export const statusWith = (fields = {}) => ({
  kind: 'ga4',
  name: '123',
  paused: false,
  stale: false,
  checkedAt: AT,
  pipeState: null,
  streams: [streamWith()],
  reloads: [],
  problems: [],
  ...fields,
});
