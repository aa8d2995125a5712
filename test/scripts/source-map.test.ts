import { SourceMap } from 'node:module';
import { encode } from '@jridgewell/sourcemap-codec';
import { expect, test } from 'vitest';
import { inlineSourceMap } from '../../scripts/source-map.ts';

test("a bundle's map has Firn's files, and takes no SDK's frame for one of them", () => {
  const sources = ['../node_modules/sdk/index.js', '../runtime/core/lease.ts'];
  const mappings = encode([
    [
      [0, 0, 5, 0],
      [10, 1, 7, 0],
      [20, 0, 6, 0],
    ],
    [[0, 0, 9, 0]],
  ]);
  const [, base64] = inlineSourceMap(JSON.stringify({ sources, mappings })).split(',');
  const map = new SourceMap(JSON.parse(atob(base64)));
  expect(map.findEntry(0, 12)).toMatchObject({
    originalSource: 'runtime/core/lease.ts',
    originalLine: 7,
  });
  const inSdk = [map.findEntry(0, 2), map.findEntry(0, 25), map.findEntry(1, 3)];
  expect(inSdk.map((entry) => entry.originalSource)).toEqual([undefined, undefined, undefined]);
});
