import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, watch } from 'node:fs';
import { expect, test } from 'vitest';
import { CLI, jsonl, Project } from '../../../support/folder.ts';
import { range } from '../../../support/world.ts';

const DAYS = range(8, 10);
const ROWS = 300;

function filledProject() {
  const project = new Project();
  for (const day of DAYS) {
    project.table(
      `events_202603${day}.jsonl`,
      jsonl(...range(ROWS).map((n) => ({ day, n: n >> 1 }))),
    );
  }
  return project;
}

const start = (project) =>
  spawn(process.execPath, [CLI, 'run', '--local', '.'], { cwd: project.root });

async function expectEveryRowOnce(project) {
  const counts = await project.query(
    'SELECT count(*)::INT FROM ANALYTICS_123 GROUP BY source_table_date',
  );
  expect(counts.flat()).toEqual(DAYS.map(() => ROWS));
  expect(await project.query('SELECT count(*)::INT FROM FIRN_LEDGER_123 WHERE turn > 0')).toEqual([
    [DAYS.length],
  ]);
  const staged = readdirSync(project.path('buckets'), { recursive: true });
  expect(staged.filter((file) => file.includes('run='))).toEqual([]);
}

// Counting changes to the folder, not time, puts the kill inside the work on any machine.
test.each([1, 4, 9, 16, 25, 40, 60])(
  'kill -9 at change %i, then a run at once',
  { tags: 'long' },
  async (change) => {
    const project = filledProject();
    const child = start(project);
    let changes = 0;
    const watcher = watch(
      project.root,
      { recursive: true },
      () => ++changes === change && child.kill('SIGKILL'),
    );
    watcher.on('error', () => {});
    await once(child, 'exit');
    watcher.close();
    expect(project.local('run')).toMatchObject({ status: 0, stderr: '' });
    await expectEveryRowOnce(project);
  },
);

test('two runs at once take turns', async () => {
  const project = filledProject();
  const exits = await Promise.all(
    [start(project), start(project)].map((child) => once(child, 'exit')),
  );
  expect(exits.map(([status]) => status)).toEqual([0, 0]);
  await expectEveryRowOnce(project);
});
