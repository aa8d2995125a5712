/** @module-tag long */
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { forEachPipeline } from '../../../../cli/pipelines.ts';
import { HashKey } from '../../../../runtime/privacy/hash-key.ts';
import { Project } from '../../../support/folder.ts';
import {
  contexts,
  described,
  event,
  PUBSUB,
  payload,
  snowplowConfig,
} from '../../../support/snowplow.ts';

const KEY_TEXT = 'k'.repeat(64);
const KEY = new HashKey(KEY_TEXT, 'the test');
const NIL = '00000000-0000-0000-0000-000000000000';
const ANN = { userIds: ['ann@example.com'], pseudoIds: [] };
const [ann] = ANN.userIds;
const STATE = 'buckets/firn-acme-e95485aa-state';

class Loader extends Project {
  #files = 0;

  constructor(loader = {}) {
    super();
    this.set(loader);
    this.write('secrets/firn-acme-hash-key', KEY_TEXT);
  }

  set(loader, rest = {}) {
    this.write('firn.yaml', stringify(snowplowConfig({ ...PUBSUB, ...loader }, rest)));
  }

  send(events, topic = 'enriched') {
    this.write(`topics/${topic}/${1000 + ++this.#files}`, `${events.join('\n')}\n`);
  }

  load(events, now = undefined) {
    this.send(events);
    return this.run(now);
  }

  erase(id = 'first', ids = ANN) {
    return this.ask((it) => it.erasure.request(id, ids).then(() => ({})));
  }

  async numbers() {
    return (await this.query('SELECT txn_id FROM events ORDER BY 1')).flat();
  }

  async tables() {
    return (
      await this.query(`SELECT table_name FROM duckdb_tables() WHERE schema_name = 'main'`)
    ).flat();
  }

  /** The text of the state and the bad rows. */
  get buckets() {
    return readdirSync(this.path('buckets'), { recursive: true, withFileTypes: true })
      .filter((it) => it.isFile() && it.parentPath.includes('firn-acme'))
      .map((it) => readFileSync(path.join(it.parentPath, it.name), 'utf8'))
      .join('\n');
  }
}

/** Ann's are 1 to 4. Bob shares her laptop, and everyone the nil UUID. */
const PEOPLE = [
  event(1, { domain_userid: 'laptop', collector_tstamp: '2026-01-01 00:00:00' }),
  event(2, { user_id: ann, domain_userid: 'laptop', network_userid: NIL }),
  event(3, { user_id: ann, network_userid: 'cookie' }),
  event(4, { domain_userid: 'elsewhere', refr_domain_userid: 'laptop' }),
  event(5, { user_id: 'bob', domain_userid: 'laptop' }),
  event(6, { network_userid: NIL }),
  event(7),
];

test('the sender of a link that an erased user opened keeps his events', async () => {
  const project = new Loader();
  const opened = (n) => event(n, { user_id: ann, refr_domain_userid: 'bobs-phone' });
  await project.load([event(1, { domain_userid: 'bobs-phone' }), opened(2)]);
  await project.erase();
  await project.run();
  await project.load([opened(3), event(4, { domain_userid: 'bobs-phone' })]);
  await project.run();
  expect(await project.numbers()).toEqual([1, 4]);
});

test("an erased person's message with a field too many makes no bad row", async () => {
  const project = new Loader();
  await project.erase();
  await project.load([`x\t${event(1, { user_id: ann })}`, `x\t${event(2, { user_id: 'bob' })}`]);
  expect(project.buckets).toContain('bob');
  expect(project.buckets).not.toContain(ann);
});

test.each([false, true])('erasures follow to another table (a request first: %s)', async (asks) => {
  const project = new Loader();
  await project.load(PEOPLE);
  await project.erase();
  await project.run();
  project.set({ table: 'fresh' });
  if (asks) await project.erase('second', { userIds: ['cleo'], pseudoIds: [] });
  const report = await project.load([
    event(8, { user_id: ann }),
    event(9, { domain_userid: 'laptop' }),
  ]);
  expect(report.problems).toEqual([]);
  expect(report.erasures).toContainEqual(expect.objectContaining({ id: 'first', state: 'done' }));
  expect((await project.query('SELECT txn_id FROM fresh ORDER BY 1')).flat()).toEqual([5, 6, 7]);
});

test('a person goes with their devices, and stays gone after a lost state', async () => {
  const project = new Loader();
  await project.load(PEOPLE);
  expect(await project.ask((it) => it.erasure.count(ANN))).toMatchObject({
    linkedIds: 2,
    removed: { EVENTS: 4 },
  });
  expect(await project.ask(async (it) => ({ all: await it.erasure.list() }))).toMatchObject({
    all: [],
  });
  expect(await project.tables()).toEqual(['EVENTS']);

  await project.erase();
  expect(await project.ask((it) => it.status())).toMatchObject({ erasures: [{ id: 'first' }] });
  expect(await project.run()).toMatchObject({
    outcome: 'finished',
    erasures: [{ id: 'first', state: 'done', linkedIds: 2, removed: { EVENTS: 4 } }],
  });
  expect(await project.ask((it) => it.status())).toMatchObject({ erasures: [] });
  await project.load([event(8, { domain_userid: 'phone' })]);
  expect(await project.numbers()).toEqual([5, 6, 7, 8]);

  rmSync(project.path(STATE), { recursive: true });
  const later = await project.load([
    event(9, { domain_userid: 'phone' }),
    event(10, { user_id: ann, domain_userid: 'phone', tr_total: 'malformed' }),
    event(11, { network_userid: 'cookie' }),
    event(12, { user_id: 'bob', network_userid: 'cookie' }),
  ]);
  expect(later).toMatchObject({
    loads: [{ rows: 1, badRows: 0, suppressed: 3 }],
    erasures: [{ removed: { EVENTS: 5 } }],
  });
  expect(await project.numbers()).toEqual([5, 6, 7, 12]);
  const stored = JSON.stringify(await project.query('FROM firn_erasures_events')) + project.buckets;
  expect(stored).not.toMatch(/ann@|laptop|phone|cookie/);
});

test("a pseudonymous id takes its rows whoever's they are, until it is cancelled", {
  tags: 'long',
}, async () => {
  const project = new Loader();
  await project.erase('first', { userIds: [], pseudoIds: ['laptop'] });
  expect(await project.load(PEOPLE)).toMatchObject({ loads: [{ rows: 3, suppressed: 4 }] });
  expect(await project.ask((it) => it.erasure.cancel('first'))).toMatchObject({
    state: 'cancelled',
  });
  await project.load([event(8, { domain_userid: 'laptop' })]);
  expect(await project.numbers()).toEqual([3, 6, 7, 8]);
});

test('a list that is gone is reported', { tags: 'long' }, async () => {
  const project = new Loader();
  await project.erase();
  await project.query('DROP TABLE firn_erasures_events');
  expect((await project.load([event(1)])).problems).toMatchObject([
    { message: expect.stringContaining('has 0 of the 1 erasures') },
  ]);
});

test('two pipelines on one table store a request once, and each does its part', {
  tags: 'long',
}, async () => {
  const project = new Loader();
  const app = { name: 'app', pubsub: { topic: 'mobile' } };
  project.set({}, { snowplow: [{ name: 'web', ...PUBSUB }, app] });
  project.send(PEOPLE);
  project.send([event(8, { user_id: ann }), event(9)], 'mobile');
  expect(project.local('run').status).toBe(0);
  expect(project.local('erase', '--user-id', ann).stdout).toContain('requested for web, app');
  expect(project.local('run', 'web').stdout).toMatch(/erasure \w{8}: done, removed 5 rows/);
  const { stdout } = project.local('erase', '--list');
  expect(stdout).toMatch(/in web: done[\s\S]*in app: open[\s\S]*bad rows and rejected batches/);
  project.send([event(10, { domain_userid: 'laptop' })], 'mobile');
  expect(project.local('run', 'app').stdout).toMatch(/1 suppressed\n +erasure \w{8}: done/);
  expect(await project.numbers()).toEqual([5, 6, 7, 9]);
  expect(
    await project.query(
      `SELECT count(*)::INT FROM firn_erasures_events WHERE action = 'suppress user id'`,
    ),
  ).toEqual([[1]]);

  // A request for one of them covers the table, and so the other's events too.
  await forEachPipeline(
    { config: project.path('firn.yaml'), local: project.root },
    { name: 'web' },
    (it) => it.erasure.request('second', { userIds: ['bob'], pseudoIds: [] }),
  );
  project.send([event(11, { user_id: 'bob' })], 'mobile');
  expect(project.local('run', 'app').stdout).toContain('1 suppressed');
  expect(await project.numbers()).toEqual([6, 7, 9]);
});

test('retention waits a day after each new period, and loads old events meanwhile', async () => {
  const on = (n, date) => event(n, { collector_tstamp: `${date} 23:59:59.999` });
  const project = new Loader({ retention: '1 day' });
  await project.load([on(1, '2026-01-01'), on(2, '2026-03-01')], '2026-03-10T12:00Z');
  project.set({ retention: '10 days' });
  await project.run('2026-03-11T11:00Z');
  rmSync(project.path(STATE), { recursive: true });
  await project.load([on(3, '2026-03-01'), on(4, '2026-03-02')], '2026-03-12T10:59Z');
  expect(await project.numbers()).toEqual([1, 2, 3, 4]);
  expect(await project.ask((it) => it.status(), '2026-03-12T10:59Z')).toMatchObject({
    retention: [{ isWaiting: true, deletesFrom: '2026-03-12T11:00:00.000Z' }],
  });

  expect(await project.load([on(5, '2026-03-01'), on(6, '1')], '2026-03-12T11:00Z')).toMatchObject({
    loads: [{ rows: 0, expired: 1, badRows: 1 }],
    changes: [{ action: 'expire', table: 'EVENTS', rows: 3 }],
  });
  expect(await project.numbers()).toEqual([4]);
  await project.query(`UPDATE events SET collector_tstamp = '2026-01-01'`);
  expect((await project.run('2026-03-12T23:00Z')).changes).toEqual([]);
  expect((await project.run('2026-03-13T00:00Z')).changes).toMatchObject([{ rows: 1 }]);
});

const LISTS = {
  hashFields: [
    'user_id',
    'domain_userid',
    'CONTEXTS_COM_ACME_USER_1.eMail',
    'unstruct_event_com_acme_buy_1.id',
  ],
  excludeFields: [
    'user_ipaddress',
    'geo_latitude',
    'contexts_com_acme_user_1.name',
    'contexts_com_acme_none_1.a',
  ],
};
const user = (data) => described('com.acme/user/1-0-0', data);
const personal = (n, fields = {}) =>
  event(n, {
    user_id: ann,
    refr_domain_userid: 'laptop',
    user_ipaddress: '192.0.2.1',
    geo_latitude: '1.5',
    contexts: contexts(
      user('{"e\\u004dail":"ann@é","name":"Ann","big":9007199254740993,"list":[null]}'),
      user({ eMail: 1.5 }),
      user('"text"'),
    ),
    derived_contexts: contexts(
      user({ eMail: '' }),
      described('com.acme/shop/1-0-0', { name: 'Acme' }),
    ),
    unstruct_event: payload(described('com.acme/buy/1-0-0', '{"id":9007199254740993}')),
    ...fields,
  });

test('rows that are cleaned later equal those that were cleaned as they were loaded', async () => {
  const project = new Loader();
  await project.load([personal(1), event(2)]);
  project.set(LISTS);
  expect(await project.load([personal(3)])).toMatchObject({
    outcome: 'finished',
    changes: [{ action: 'clean', rows: 1 }],
  });
  const rows =
    await project.query(`SELECT user_id, refr_domain_userid, user_ipaddress, geo_latitude,
    contexts_com_acme_user_1, contexts_com_acme_shop_1, unstruct_event_com_acme_buy_1
    FROM events WHERE txn_id <> 2`);
  const version = '"_schema_version":"1-0-0"';
  const cleaned = [
    KEY.hash(ann),
    KEY.hash('laptop'),
    null,
    null,
    `[{"eMail":"${KEY.hash('ann@é')}","big":9007199254740993,"list":[null],${version}},{${version}},"text",{"eMail":"",${version}}]`,
    `[{"name":"Acme",${version}}]`,
    `{"id":"${KEY.hash('9007199254740993')}"}`,
  ];
  expect(rows).toEqual([cleaned, cleaned]);

  // A rule that is dropped and comes back cleans what was loaded between, and nothing twice.
  project.set({});
  await project.load([personal(4)]);
  project.set(LISTS);
  expect((await project.run()).changes).toMatchObject([{ rows: 1 }]);
  expect(await project.query('SELECT DISTINCT user_id FROM events WHERE txn_id <> 2')).toEqual([
    [KEY.hash(ann)],
  ]);
  expect(await project.ask(async (it) => ({ all: await it.doctor() }))).toMatchObject({
    all: expect.arrayContaining([
      expect.objectContaining({ check: 'field lists', result: 'ok' }),
      expect.objectContaining({ detail: expect.stringContaining('contexts_com_acme_none_1') }),
    ]),
  });
});

test('bad rows carry the cleaned values, and another key loads nothing', async () => {
  const project = new Loader(LISTS);
  const bad = [
    personal(1, { tr_total: 'malformed' }),
    personal(2, { tr_total: '0.001' }),
    personal(3, { contexts: '{"name":"Ann"' }),
    personal(4, { contexts: contexts('{"schema":"junk","data":{"name":"Ann"}}') }),
    personal(5, { page_url: 'x'.repeat(1024 ** 2) }),
  ];
  expect(await project.load(bad)).toMatchObject({ loads: [{ rows: 0, badRows: 5 }] });
  expect(project.buckets.split(KEY.hash(ann))).toHaveLength(6);
  expect(project.buckets).not.toMatch(/ann@|Ann|laptop|192\.0/);

  project.write('secrets/firn-acme-hash-key', 'x'.repeat(64));
  expect(await project.load([personal(6)])).toMatchObject({
    loads: [],
    problems: [{ message: expect.stringContaining('is not the one') }],
  });
});

test.each(['before', 'after'])(
  'a request made %s the ids are hashed matches them',
  { tags: 'long' },
  async (when) => {
    const project = new Loader();
    await project.load(PEOPLE);
    if (when === 'before') await project.erase();
    project.set({ hashFields: ['user_id', 'domain_userid', 'network_userid'] });
    await project.run();
    if (when === 'after') await project.erase();
    await project.run();
    const later = [event(8, { domain_userid: 'laptop' }), event(9, { user_id: KEY.hash(ann) })];
    expect(await project.load(later)).toMatchObject({ loads: [{ rows: 0, suppressed: 2 }] });
    expect(await project.numbers()).toEqual([5, 6, 7]);
  },
);
