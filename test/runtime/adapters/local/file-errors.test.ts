import { mkdirSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WarehouseFile } from '../../../../runtime/adapters/local/duckdb/warehouse-file.ts';
import { explainFullDisk, openError } from '../../../../runtime/adapters/local/file-errors.ts';
import { Workspace } from '../../../../runtime/adapters/local/workspace.ts';
import { Project } from '../../../support/folder.ts';

const open = (file) => new WarehouseFile(file).connect(async () => {}).catch((error) => error);

test('a bad FIRN_MEMORY_LIMIT is named, and the file is not blamed', async () => {
  vi.stubEnv('FIRN_MEMORY_LIMIT', '2048');
  onTestFinished(() => vi.unstubAllEnvs());
  expect(await open(new Project().path('warehouse.duckdb'))).toMatchObject({
    message: expect.stringContaining('FIRN_MEMORY_LIMIT is "2048"'),
    remedy: expect.stringContaining('2GB'),
  });
});

test('only the remedy for a damaged file says to discard it', async () => {
  const damaged = new Project().write('warehouse.duckdb', 'x'.repeat(20_000));
  expect((await open(damaged)).remedy).toMatch(/damaged: restore it/);
  expect(openError('w', new Error('IO Error: Read-only file system')).remedy).toMatch(/write to/);
  expect(openError('w', new Error('Too many open files')).remedy).toMatch(/keep the file/);
});

test.each([
  new Error('IO Error: Could not write file "w.wal": No space left on device'),
  new AggregateError([new Error('ENOSPC: write'), new Error('ENOENT')]),
])('a full disk is named in %s', (error) => {
  expect(explainFullDisk(error, 'w')).toMatchObject({
    message: 'cannot write w: the disk is full',
    remedy: expect.stringContaining('free some space'),
    cause: error,
  });
});

test.skipIf(process.platform === 'win32')('a folder with a ? in its path is refused', () => {
  const folder = new Project().path('why?');
  mkdirSync(folder);
  expect(() => new Workspace(folder)).toThrow(/has a \? in its path.*rename/);
});
