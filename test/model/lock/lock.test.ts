import { expect, test } from 'vitest';
import { checkConfig } from '../../../model/config/check.ts';
import { EXPORT_TYPES } from '../../../model/kinds/ga4/export-types.ts';
import { lockEntriesOf } from '../../../model/lock/entries.ts';
import {
  EMPTY_LOCK,
  forgetInLock,
  parseLock,
  printLock,
  updateLock,
} from '../../../model/lock/lock.ts';
import { BASE, configWith, historyConfig } from '../../support/config.ts';

const entries = (property = {}, rest = {}) =>
  lockEntriesOf(checkConfig(configWith(property, rest)));
const snowflake = (settings) => ({ snowflake: { ...BASE.snowflake, ...settings } });
const google = (settings) => ({ google: { ...BASE.google, ...settings } });
const LOCK = updateLock(EMPTY_LOCK, entries());

test.each([
  [{}, { ga4: [] }, 'keep 123 in the config with retired: true'],
  [{ property: 124 }, {}, 'table ANALYTICS.RAW.ANALYTICS_123 would be dropped'],
  [
    { exports: ['daily'] },
    {},
    'list its export under retiredExports, or run `firn forget 123/users`',
  ],
  [{ stack: 'emea' }, {}, 'would be dropped from stack ga4 and made anew in ga4-emea'],
  [{}, snowflake({ database: 'OTHER' }), 'database ANALYTICS would be replaced by database OTHER'],
  [{}, snowflake({ schema: 'OTHER' }), 'schema ANALYTICS.RAW would be replaced'],
  [{}, snowflake({ account: 'DEV' }), 'Snowflake account ACME-PROD would be replaced'],
  [{}, snowflake({ existing: ['database'] }), 'run `firn forget database`'],
  [{}, { name: 'other' }, 'deployment name acme would be replaced'],
  [{}, google({ region: 'us-east1' }), 'in us-central1 would be replaced'],
  [{}, { backend: { bucket: 'state' } }, 'move the state there first'],
])('the edit %j %j is refused', (property, rest, message) => {
  expect(() => updateLock(LOCK, entries(property, rest))).toThrow(message);
});

test.each([
  { retired: true },
  { retiredExports: ['users'] },
  { exports: ['daily'], retiredExports: ['intraday', 'users', 'pseudonymous_users'] },
  { interval: '1h', location: 'EU', project: 'acme-ga4' },
])('the edit %j keeps the lock as it is', (property) => {
  expect(updateLock(LOCK, entries(property))).toEqual(LOCK);
});

test('only what the config has dropped can be forgotten', () => {
  expect(() => forgetInLock(LOCK, entries(), '123')).toThrow('edit the config first');
  expect(() => forgetInLock(LOCK, entries({ stack: 'emea' }), '123')).toThrow(
    'edit the config first',
  );
  expect(() => forgetInLock(LOCK, entries({}, { name: 'other' }), 'name')).toThrow(
    'edit the config first',
  );
  const fewer = entries({ exports: ['daily', 'intraday', 'users'] });
  const { lock, released } = forgetInLock(LOCK, fewer, '123/pseudonymous_users');
  expect(released).toEqual(['table ANALYTICS.RAW.PSEUDONYMOUS_USERS_123']);
  expect(updateLock(lock, fewer).forgotten).toHaveLength(1);
});

test('what was forgotten is adopted when it comes back', () => {
  const { lock } = forgetInLock(LOCK, entries({}, { ga4: [] }), '123');
  const back = updateLock(lock, entries());
  expect(back.forgotten).toEqual([]);
  expect(back.holdings.filter(({ adopted }) => adopted)).toHaveLength(6);
});

test('a lock reads back, and a damaged one is never taken for an empty one', () => {
  expect(parseLock(printLock(LOCK), 'firn.lock.json')).toEqual(LOCK);
  expect(() => parseLock('<<<<<<< HEAD', 'firn.lock.json')).toThrow(
    'restore it from version control',
  );
});

test('a lock of format 1 stays one, and a later format is refused', () => {
  expect(updateLock({ ...LOCK, format: 1 }, entries({ exports: EXPORT_TYPES })).format).toBe(1);
  expect(() => parseLock(printLock({ ...LOCK, format: 3 }), 'lock')).toThrow('upgrade Firn');
});

test('a renamed history pipeline gets one refusal, whose remedies work', () => {
  const history = (pipeline) => lockEntriesOf(checkConfig(historyConfig(pipeline)));
  const lock = updateLock(EMPTY_LOCK, history({}));
  const renamed = history({ name: 'other' });
  const refusal = /^(.*lose data:\n {2})?the history pipeline digital would become other.*dataset$/;
  expect(() => updateLock(lock, renamed)).toThrow(refusal);
  expect(() => forgetInLock(lock, renamed, 'digital')).toThrow(refusal);

  const apart = history({ name: 'other', dataset: 'other' });
  const forgotten = forgetInLock(lock, apart, 'digital');
  expect(forgotten.takenDown).toEqual([expect.stringContaining('the transfer from')]);
  expect(updateLock(forgotten.lock, apart).forgotten).toHaveLength(3);
});
