import { expect, test } from 'vitest';
import { deployToEmulators } from './support/cloud.ts';
import { NEVER } from './support/front.ts';
import { googleError, KEYS } from './support/google.ts';
import { snowflakeError, snowSql } from './support/snowflake.ts';

const INSERT_JOB = /^POST .*\/jobs/;
const GET_JOB = /^GET .*\/jobs\//;
const LIST_TABLES = /^GET .*\/tables\?/;
const INSERT_ROWS = /^INSERT INTO \S+"ANALYTICS_/;

async function cloudWithTable() {
  const cloud = await deployToEmulators({ exports: ['daily'] });
  await cloud.dataset.write('events_20260309', [{ n: 1 }, { n: 2 }]);
  const jobIds = () =>
    cloud.google.seen(INSERT_JOB).map(({ json }) => json.jobReference.jobId.slice(-2));
  const sink = async () =>
    (await snowSql(`SELECT RAW:n::INT FROM ${cloud.table('ANALYTICS')} ORDER BY 1`))
      .flat()
      .map(Number);
  return { ...cloud, jobIds, sink };
}

async function expectLoaded(cloud, retryPolicy = {}) {
  expect(await cloud.run(retryPolicy)).toMatchObject({ outcome: 'finished', problems: [] });
  expect(await cloud.sink()).toEqual([1, 2]);
}

const failedJob = (reason) => (request) => {
  const errorResult = { reason, message: `scripted ${reason}` };
  const jobReference = request.json?.jobReference;
  return { json: { jobReference, status: { state: 'DONE', errorResult, errors: [errorResult] } } };
};

test('403 rateLimitExceeded and a bare 503 are retried under the same job id', async () => {
  const cloud = await cloudWithTable();
  cloud.google.script(INSERT_JOB, googleError(403, 'rateLimitExceeded'));
  cloud.google.script(INSERT_JOB, () => ({ status: 503, body: '' }));
  await expectLoaded(cloud);
  expect(cloud.jobIds()).toEqual(['_1', '_1', '_1']);
});

test('400 jobBackendError is retried under a new job id', async () => {
  const cloud = await cloudWithTable();
  cloud.google.script(INSERT_JOB, googleError(400, 'jobBackendError'));
  await expectLoaded(cloud);
  expect(cloud.jobIds()).toEqual(['_1', '_2']);
});

test('after a lost reply, 409 on the job id finds the job', async () => {
  const cloud = await cloudWithTable();
  cloud.google.script(INSERT_JOB, (_, pass) => pass().then(googleError(500, 'backendError')));
  cloud.google.script(INSERT_JOB, googleError(409, 'duplicate'));
  await expectLoaded(cloud);
  expect(cloud.jobIds()).toEqual(['_1', '_1']);
});

test('a job that is DONE with a backendError is spent, and the next attempt is taken', async () => {
  const cloud = await cloudWithTable();
  cloud.google.script(INSERT_JOB, failedJob('backendError'));
  cloud.google.script(GET_JOB, failedJob('backendError'));
  await expectLoaded(cloud);
  expect(cloud.jobIds()).toEqual(['_1', '_2']);
});

test.each([
  ['accessDenied', 'deploy again'],
  ['quotaExceeded', 'raise the limit'],
])('a job that is DONE with %s fails its slice at once, with a remedy', async (reason, remedy) => {
  const cloud = await cloudWithTable();
  cloud.google.script(GET_JOB, failedJob(reason));
  const { problems } = await cloud.run();
  expect(problems).toMatchObject([
    { slice: 'daily/2026-03-09', remedy: expect.stringContaining(remedy) },
  ]);
  expect([cloud.jobIds(), await cloud.sink()]).toEqual([['_1'], []]);
});

test('a running job is polled in its location', async () => {
  const cloud = await cloudWithTable();
  cloud.google.script(GET_JOB, () => ({ json: { status: { state: 'RUNNING' } } }));
  await expectLoaded(cloud);
  expect(cloud.google.seen(/jobs\/.*location=US/)).toHaveLength(2);
});

test('a table with a streaming buffer is exported by a query', async () => {
  const cloud = await cloudWithTable();
  const buffered = async (_, pass) => ({
    json: {
      ...JSON.parse((await pass()).body),
      numRows: '0',
      streamingBuffer: { estimatedRows: '1' },
    },
  });
  cloud.google.script(/^GET .*tables\/events_/, buffered, Infinity);
  await expectLoaded(cloud);
  expect(cloud.google.seen(INSERT_JOB)[0].json.configuration.query).toMatchObject({
    query: expect.stringMatching(/^EXPORT DATA/),
    useLegacySql: false,
  });
});

test.each([0, 1, 2, 3, 4, 5, 6, 7])(
  '412 on the retry of our own state write %i changes nothing',
  async (nth) => {
    const cloud = await cloudWithTable();
    const WRITE = /^POST .*\/upload\//;
    cloud.google.script(WRITE, (_, pass) => pass(), nth);
    cloud.google.script(WRITE, (_, pass) => pass().then(googleError(503, 'backendError')));
    await expectLoaded(cloud);
    const generations = cloud.google
      .seen(WRITE)
      .map(({ url }) => /ifGenerationMatch=(\d+)/.exec(url)[1]);
    expect(generations[nth + 1]).toBe(generations[nth]);
    expect(cloud.jobIds()).toEqual(['_1']);
  },
);

test('listings are followed through empty pages to their end', async () => {
  const cloud = await cloudWithTable();
  const page = (tableId, type, nextPageToken) => () => ({
    json: {
      nextPageToken,
      tables: tableId && [{ tableReference: { tableId }, type, creationTime: '5' }],
    },
  });
  cloud.google.script(LIST_TABLES, page('a', 'TABLE', 'second'));
  cloud.google.script(/pageToken=second/, page(undefined, undefined, 'third'));
  cloud.google.script(/pageToken=third/, page('a_view', 'VIEW', 'last'));
  cloud.google.script(/pageToken=last/, page('b', 'TABLE'));
  const { source, stagingBucket } = await cloud.ports();
  expect((await source.listTables()).map(({ name }) => name)).toEqual(['a', 'b']);

  cloud.google.script(/\/o\?prefix/, () => ({ json: { nextPageToken: 'more' } }));
  cloud.google.script(/pageToken=more/, () => ({ json: { items: [{ name: 'x/1', size: '3' }] } }));
  expect(await stagingBucket.list('x/')).toMatchObject([{ name: 'x/1', bytes: 3 }]);
});

test('a statement that fails after the DELETE is rolled back', async () => {
  const cloud = await cloudWithTable();
  await expectLoaded(cloud);
  await cloud.dataset.insert('events_20260309', [{ n: 3 }]);
  cloud.snowflake.script(INSERT_ROWS, snowflakeError('003001', 'Insufficient privileges'));
  expect((await cloud.run()).problems).toMatchObject([
    { slice: 'daily/2026-03-09', remedy: expect.stringContaining('grants') },
  ]);
  expect(cloud.snowflake.seen(/^ROLLBACK/)).toHaveLength(1);
  expect(await cloud.sink()).toEqual([1, 2]);
  await cloud.run();
  expect(await cloud.sink()).toEqual([1, 2, 3]);
});

test('after a statement that is never answered, the session is ended and nothing more is sent', async () => {
  const cloud = await cloudWithTable();
  cloud.snowflake.script(INSERT_ROWS, NEVER);
  expect((await cloud.run({ statementMs: 5000 })).outcome).toBe('failed');
  expect(cloud.snowflake.requests.slice(-2).map(({ line }) => line)).toEqual([
    expect.stringMatching(INSERT_ROWS),
    expect.stringContaining('/session?delete=true'),
  ]);
  await expectLoaded(cloud);
  expect(cloud.jobIds()).toEqual(['_1', '_1']);
});

test('a COMMIT whose reply is lost is not repeated', async () => {
  const cloud = await cloudWithTable();
  cloud.snowflake.script(/^COMMIT/, (_, pass) =>
    pass().then(snowflakeError('390111', 'Session no longer exists')),
  );
  expect((await cloud.run()).outcome).toBe('failed');
  await expectLoaded(cloud);
  expect(cloud.snowflake.seen(INSERT_ROWS)).toHaveLength(1);
});

test.each([
  ['google', LIST_TABLES],
  ['google', /^POST .*\/upload\//],
  ['snowflake', /login-request/],
])(
  'a %s server that never answers %s fails the run, which can be repeated',
  async (front, pattern) => {
    const cloud = await cloudWithTable();
    cloud[front].script(pattern, NEVER, front === 'google' ? 3 : 1);
    const { outcome, problems } = await cloud.run({ requestMs: 2000 });
    expect([outcome, problems[0].message]).toEqual([
      'failed',
      expect.stringContaining('timed out'),
    ]);
    await expectLoaded(cloud);
  },
);

test('a refused login names the user, and no part of the key', async () => {
  const cloud = await cloudWithTable();
  cloud.snowflake.script(/login-request/, snowflakeError('390144', 'JWT token is invalid'));
  const report = await cloud.run();
  expect(report.problems[0].message).toMatch(/as FIRN_T\w+_GA4: JWT token is invalid/);
  expect(
    JSON.stringify([report, cloud.google.seen(/upload/).map(({ body }) => `${body}`)]),
  ).not.toContain(KEYS.privateKey.split('\n')[3]);
});
