import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { temporaryFolder } from './support/folder.ts';

const FORBIDDEN = {
  'model/a.ts': '../runtime/core/errors.ts',
  'stacks/a.ts': '../runtime/core/errors.ts',
  'demo/a.ts': '../cli/pipelines.ts',
  'runtime/core/a.ts': '../ga4/plan.ts',
  'runtime/core/b.ts': '../staged/ledger.ts',
  'runtime/ports/a.ts': '../../cli/pipelines.ts',
  'runtime/staged/a.ts': '../sync/rules.ts',
  'runtime/ga4/a.ts': '@google-cloud/bigquery',
  'runtime/ga4/b.ts': '../adapters/local/workspace.ts',
  'runtime/new-kind/a.ts': '../adapters/google/access.ts',
  'runtime/adapters/google/a.ts': '../../wiring/cloud/ga4.ts',
  'runtime/wiring/local/a.ts': '@duckdb/node-api',
  'runtime/wiring/cloud/a.ts': '../../adapters/local/workspace.ts',
  'runtime/handlers/a.ts': '../wiring/local/ga4.ts',
  'cli/a.ts': '@duckdb/node-api',
};

test('the import rule refuses each import that points the wrong way', () => {
  const cwd = temporaryFolder();
  copyFileSync('biome.json', path.join(cwd, 'biome.json'));
  for (const [file, module] of Object.entries(FORBIDDEN)) {
    mkdirSync(path.dirname(path.join(cwd, file)), { recursive: true });
    writeFileSync(path.join(cwd, file), `export { a } from '${module}';\n`);
  }
  const args = ['lint', '--vcs-enabled=false', '--reporter=github', '.'];
  const { stdout } = spawnSync(path.resolve('node_modules/.bin/biome'), args, {
    cwd,
    encoding: 'utf8',
  });
  const refused = [...stdout.matchAll(/noRestrictedImports,file=([^,]+)/g)].map(([, file]) =>
    file.replace(/.*\] \w+\//, ''),
  );
  expect(refused.sort()).toEqual(Object.keys(FORBIDDEN).sort());
});
