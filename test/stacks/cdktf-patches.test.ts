import { readFileSync } from 'node:fs';
import path from 'node:path';
import { App, TerraformResource, TerraformStack } from 'cdktf';
import { Construct } from 'constructs';
import { afterEach, expect, test, vi } from 'vitest';
import { skipCrossStackPass, withoutStackTraces } from '../../stacks/cdktf-patches.ts';
import { Firn } from '../../stacks/index.ts';
import { configWith } from '../support/config.ts';
import { CONFIGS } from '../support/configs.ts';
import { temporaryFolder } from '../support/folder.ts';

// Each test first shows what CDKTF does unpatched. If that part fails, the patch can go.

afterEach(() => vi.restoreAllMocks());

function synthText(patch = () => {}) {
  const folder = temporaryFolder();
  const app = new App({ outdir: folder, stackTraces: false });
  const lockFile = path.join(folder, 'firn.lock.json');
  const { stacks } = new Firn(app, 'firn', { config: CONFIGS.full, lockFile });
  for (const stack of stacks) patch(stack);
  app.synth();
  return stacks.map(({ node }) =>
    readFileSync(path.join(folder, 'stacks', node.id, 'cdk.tf.json'), 'utf8'),
  );
}

test("CDKTF's manifest names a nested stack by its id, and as a dependency by its path", () => {
  const app = new App({ outdir: temporaryFolder() });
  const scope = new Construct(app, 'scope');
  new TerraformStack(scope, 'second').addDependency(new TerraformStack(scope, 'first'));
  app.synth();
  const { stacks } = JSON.parse(readFileSync(path.join(app.outdir, 'manifest.json'), 'utf8'));
  expect(Object.keys(stacks).sort()).toEqual(['first', 'second']);
  expect(stacks.second.dependencies).toEqual(['scope/first']);
});

test('the manifest names dependencies as it names stacks, which cdktf-cli needs', () => {
  const folder = temporaryFolder();
  const app = new App({ outdir: path.join(folder, 'out') });
  const own = new TerraformStack(app, 'own');
  const lockFile = path.join(folder, 'firn.lock.json');
  own.addDependency(new Firn(app, 'firn', { config: configWith(), lockFile }).foundation);
  app.synth();
  expect(
    JSON.parse(readFileSync(path.join(folder, 'out/manifest.json'), 'utf8')).stacks,
  ).toMatchObject({
    foundation: { constructPath: 'firn/foundation', dependencies: [] },
    ga4: { constructPath: 'firn/ga4', dependencies: ['foundation'] },
    own: { dependencies: ['foundation'] },
  });
});

test('CDKTF captures hundreds of stack traces with stackTraces off, and no output needs one', () => {
  const capture = vi.spyOn(Error, 'captureStackTrace');
  const plain = synthText();
  expect(capture.mock.calls.length).toBeGreaterThan(200);
  capture.mockClear();
  expect(withoutStackTraces(synthText)).toEqual(plain);
  expect(capture).not.toHaveBeenCalled();
  expect(Error.captureStackTrace).toBe(capture);
});

test("CDKTF renders each resource a second time for references that Firn's stacks lack", () => {
  const render = vi.spyOn(TerraformResource.prototype, 'toTerraform');
  const plain = synthText();
  const twice = render.mock.calls.length;
  render.mockClear();
  expect(synthText(skipCrossStackPass)).toEqual(plain);
  expect(render).toHaveBeenCalledTimes(twice / 2);
});
