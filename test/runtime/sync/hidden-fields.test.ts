/** @module-tag long */
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { StagedFolders } from '../../../runtime/adapters/local/staged-folders.ts';
import { FolderObject } from '../../../runtime/adapters/local/sync/folder-object.ts';
import { digestOf } from '../../../runtime/core/digest.ts';
import { FirnError } from '../../../runtime/core/errors.ts';
import { fieldsOf } from '../../../runtime/ports/source.ts';
import { HashKey } from '../../../runtime/privacy/hash-key.ts';
import { selectColumns, settingsDigest } from '../../../runtime/sync/selection.ts';
import { jsonl } from '../../support/folder.ts';
import { CONTACTS, SyncProject, syncWith } from '../../support/sync.ts';

const KEY_FILE = 'secrets/firn-acme-hash-key';
const KEY_TEXT = 'k'.repeat(64);
const KEY = new HashKey(KEY_TEXT, 'the test');
const hash = (value) => KEY.hash(value);

const ADA = { id: 7, email: 'ada@example.com', phone: '555' };
const HIDDEN = { hashFields: ['id', 'email'], excludeFields: ['phone'] };
const CLEAN = [[hash(ADA.email), null, hash('7')]];
const STILL_CLEAR = 'CONTACTS still holds the clear values of id, email, phone';

function projectWith(settings, ...rows) {
  const project = new SyncProject(settings);
  project.write(KEY_FILE, KEY_TEXT);
  project.table('contacts.jsonl', jsonl(...rows));
  return project;
}

const differences = async (project) =>
  (await project.ask((it) => it.verify({ repair: false }))).differences;
const statusProblems = async (project) => (await project.ask((it) => it.status())).problems;

async function findings(project) {
  const { all } = await project.ask(async (it) => ({ all: await it.doctor() }));
  return all.filter(({ result }) => result !== 'ok');
}

async function sync(project) {
  expect((await project.run()).problems).toEqual([]);
  expect([await differences(project), await statusProblems(project)]).toEqual([[], []]);
}

/** Ada is loaded in clear, and the config has just hidden her fields. */
async function loadedInClear() {
  const project = projectWith({}, ADA);
  await project.run();
  project.configure(HIDDEN);
  return project;
}

function failOnce(object, method, kind) {
  const spy = vi.spyOn(object.prototype, method).mockImplementationOnce(() => {
    throw new FirnError(kind, 'injected', 'none');
  });
  onTestFinished(() => spy.mockRestore());
}

test('text and integers are hashed, null and empty text stay, and the key is stored nowhere', async () => {
  const project = projectWith(
    { hashFields: ['ID', 'name', 'tags'] },
    { n: 1, id: -42, name: 'Åsa 🙂', tags: ['vip'] },
    { n: 2, id: null, name: '', tags: [] },
    { n: 3, id: 0, name: null, tags: [] },
  );
  await sync(project);
  expect(await project.rows()).toEqual([
    ['1', hash('-42'), hash('Åsa 🙂'), hash('vip')],
    ['2', null, '', null],
    ['3', hash('0'), null, null],
  ]);
  const stored = readdirSync(project.path('buckets'), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(path.join(parentPath, name), 'latin1'));
  const ledger = JSON.stringify(await project.query('FROM firn_ledger_contacts'));
  expect([ledger, ...stored].join()).not.toMatch(
    new RegExp([KEY_TEXT, ...Object.values(KEY.paddedKeys)].join('|')),
  );
});

test('paths go through arrays, and the filter reads clear and excluded values', async () => {
  const project = projectWith(
    {
      hashFields: ['Addresses.City'],
      excludeFields: ['addresses.STATUS', 'name'],
      filter: "addresses.status = 'current' AND addresses.city != 'Bath' AND name = 'Ada'",
    },
    ...CONTACTS,
  );
  await sync(project);
  expect(await project.rows()).toEqual([['1', hash('Leeds')]]);
  project.configure({ excludeFields: ['addresses.status', 'addresses.city'] });
  await sync(project);
  expect(await project.rows()).toEqual(CONTACTS.map(({ id, name }) => [id, null, name]));
});

test('longer lists clean the table without force, and shorter ones bring the values back', async () => {
  const project = await loadedInClear();
  expect(await statusProblems(project)).toMatchObject([{ message: STILL_CLEAR }]);
  await sync(project);
  expect(await project.columns()).toEqual(['email VARCHAR', 'phone VARCHAR', 'id VARCHAR']);
  expect(await project.rows()).toEqual(CLEAN);
  expect((await project.run()).loads).toEqual([]);
  project.configure({});
  await sync(project);
  expect(await project.rows()).toEqual([[ADA.email, ADA.phone, '7']]);
  expect(await project.columns()).toContain('id BIGINT');
});

test('a run in flight under the old config publishes nothing', async () => {
  const project = projectWith({}, ADA);
  failOnce(StagedFolders, 'rows', 'unavailable');
  expect((await project.run()).outcome).toBe('failed');
  project.configure(HIDDEN);
  expect(await project.run()).toMatchObject({ loads: [{ reason: 'new' }], problems: [] });
  expect(await project.rows('email, phone, id')).toEqual(CLEAN);
});

test.each([
  ['is tried again', HIDDEN, CLEAN],
  ['is undone with its config', {}, [[ADA.email, ADA.phone, '7']]],
])('a retyping that did not commit %s', async (_, settings, rows) => {
  const project = await loadedInClear();
  failOnce(StagedFolders, 'rows', 'bad-data');
  expect((await project.run()).problems).toMatchObject([
    { message: 'injected' },
    { message: STILL_CLEAR },
  ]);
  project.configure(settings);
  await sync(project);
  expect(await project.rows()).toEqual(rows);
});

test('while the source is gone, every report says that the clear values stay', async () => {
  const project = await loadedInClear();
  rmSync(path.join(project.dataset, 'contacts.jsonl'));
  const problems = [{ message: expect.stringContaining('no table') }, { message: STILL_CLEAR }];
  expect((await project.run()).problems).toMatchObject(problems);
  expect(await statusProblems(project)).toMatchObject(problems);
  expect(await differences(project)).toMatchObject([{ problem: STILL_CLEAR }]);
  expect(await findings(project)).toContainEqual(
    expect.objectContaining({ result: 'warning', detail: STILL_CLEAR }),
  );
});

test('a held sync says that the clear values stay', async () => {
  const project = await loadedInClear();
  project.table('contacts.jsonl', jsonl(ADA, ADA));
  project.configure({ ...HIDDEN, filter: 'id > 0', maxRows: 1 });
  expect((await project.run()).problems).toMatchObject([
    { state: 'held', message: expect.stringContaining('2 rows') },
    { message: STILL_CLEAR },
  ]);
});

test('an emptied source empties the table, and its next rows are hashed', async () => {
  const project = await loadedInClear();
  for (const [rows, loaded] of [
    [[], []],
    [[ADA], CLEAN],
    [[], []],
  ]) {
    project.table('contacts.jsonl', jsonl(...rows));
    await sync(project);
    expect(await project.rows()).toEqual(loaded);
  }
});

test('an excluded field that the source drops stops the sync until it leaves the list', async () => {
  const project = projectWith({ excludeFields: ['phone'] }, ADA);
  await project.run();
  project.table('contacts.jsonl', jsonl({ id: 8, email: 'bo@example.com' }));
  expect(await project.problem()).toMatch(/names phone.*remove from it a field that the source/);
  project.configure({});
  await sync(project);
  expect(await project.rows('id')).toEqual([['8']]);
});

test('a field that was null when its run was planned is not exported in clear', async () => {
  const project = projectWith({ hashFields: ['email'] }, { id: 7, email: null });
  const { select } = FolderObject.prototype;
  const spy = vi.spyOn(FolderObject.prototype, 'select').mockImplementationOnce(function (...args) {
    project.table('contacts.jsonl', jsonl({ id: 7, email: ADA.email }));
    return select.apply(this, args);
  });
  onTestFinished(() => spy.mockRestore());
  // Ends the wake-up after its first publish, before it sees the change.
  failOnce(StagedFolders, 'sweep', 'unavailable');
  await project.run();
  expect(await project.rows()).toEqual([['7', null]]);
  await sync(project);
  expect(await project.rows()).toEqual([['7', hash(ADA.email)]]);
});

test('only a sync and the doctor read the key', async () => {
  const project = projectWith(HIDDEN, ADA);
  await project.run();
  project.write(KEY_FILE, 'short');
  await sync(project);
  expect(await project.ask((it) => it.volume())).toMatchObject({ rows: 1 });
  expect(await findings(project)).toMatchObject([{ check: 'hash key' }]);
  project.table('contacts.jsonl', jsonl(ADA, ADA));
  expect(await project.problem()).toMatch(/has 5 bytes/);
});

test('another key in the same secret stops the sync, so that joins do not break unseen', async () => {
  const project = projectWith(HIDDEN, ADA);
  await sync(project);
  project.write(KEY_FILE, 'j'.repeat(64));
  project.table('contacts.jsonl', jsonl(ADA, ADA));
  expect(await project.problem()).toMatch(/not the one that the loaded rows were hashed with/);
});

const SCHEMA = fieldsOf([
  { name: 'born', type: 'DATE' },
  { name: 'extra', type: 'JSON' },
  { name: 'tags', type: 'STRING', mode: 'REPEATED' },
  { name: 'home', type: 'RECORD', fields: [{ name: 'city', type: 'STRING' }] },
]);

test.each([
  [{ hashFields: ['born'] }, /names born, which is of type DATE/, /cast it to STRING/],
  [{ hashFields: ['home'] }, /names home, which is a record/, /such as home.city/],
  [{ hashFields: ['home'], flatten: false }, /names home, which is a record/, /flatten: true/],
  [{ hashFields: ['tags'], flatten: false }, /names tags, which is an array/, /flatten: true/],
  [{ hashFields: ['home.town'] }, /hashFields names home.town, which .* does not/, /correct/],
  [{ excludeFields: ['extra.a'] }, /excludeFields names extra.a, which .* does not/, /into JSON/],
  [{ fields: ['home'], excludeFields: ['home.city'] }, /leaves no field/, /keep a field/],
])('%j is refused', (settings, message, remedy) =>
  expect(() => selectColumns(syncWith(settings), SCHEMA, undefined, false)).toThrow(
    expect.objectContaining({
      message: expect.stringMatching(message),
      remedy: expect.stringMatching(remedy),
    }),
  ),
);

test('the digest is that of older releases until a list is set, and follows the secret', () => {
  const settings = syncWith();
  const older = digestOf([settings.source, null, null, true, settings.maxRows, settings.maxBytes]);
  expect(settingsDigest(settings)).toBe(older);
  expect(settingsDigest(syncWith({ hashFields: [], excludeFields: [] }))).toBe(older);
  const hashing = syncWith({ hashFields: ['a'] });
  const { deployment } = hashing;
  const google = { ...deployment.google, hashSecret: 'another' };
  const changed = [
    hashing,
    syncWith({ excludeFields: ['a'] }),
    { ...hashing, deployment: { ...deployment, google } },
  ];
  expect(new Set([older, ...changed.map(settingsDigest)]).size).toBe(4);
});
