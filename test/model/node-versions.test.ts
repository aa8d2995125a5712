import { readFileSync } from 'node:fs';
import { satisfies } from 'semver';
import { expect, test } from 'vitest';
import { checkNodeVersion } from '../../runtime/adapters/google/access.ts';

const { engines } = JSON.parse(readFileSync('package.json', 'utf8'));

test.each(['22.23.0', '24.17.0', '24.17.1', '26.3.1'])('Node %s is refused', (version) => {
  expect(() => checkNodeVersion(version)).toThrow(`Node ${version} breaks`);
  expect(satisfies(version, engines.node)).toBe(false);
});

test.each(['20.20.2', '22.22.3', '22.23.1', '24.16.0', '24.18.0', '26.3.0', '26.4.0'])(
  'Node %s is admitted',
  (version) => {
    expect(() => checkNodeVersion(version)).not.toThrow();
    expect(satisfies(version, engines.node)).toBe(true);
  },
);
