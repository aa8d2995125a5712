import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { build } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { BUNDLING } from '../../../../scripts/bundling.ts';

const PROGRAM = `
import { SchemaDecoders } from './decoders.ts';
import { frameOf } from './frame.ts';
export { fromConnectJson } from './connect-json.ts';
for (const [type, text, body] of [
  ['AVRO', '{"type":"record","name":"E","fields":[{"name":"n","type":"long"}]}', [2]],
  ['PROTOBUF', 'syntax = "proto3"; message E { int64 n = 1; }', [0, 8, 1]],
  ['JSON', '{"properties":{"n":{"enum":[1,{}],"maxLength":1}}}', Buffer.from('{"n":1}')],
]) {
  const decoders = new SchemaDecoders({ schema: async () => ({ type, text, references: [] }) });
  await decoders.load(1);
  console.log(decoders.decode(frameOf(Buffer.from([0, 0, 0, 0, 1, ...body]))).json);
}`;

test('the libraries work in a bundle, and none loads before a schema needs it', async () => {
  const outdir = mkdtempSync(path.join(tmpdir(), 'firn-schemas-'));
  onTestFinished(() => rmSync(outdir, { recursive: true }));
  const { metafile } = await build({
    ...BUNDLING,
    stdin: { contents: PROGRAM, resolveDir: 'runtime/history/schemas' },
    outfile: path.join(outdir, 'index.mjs'),
  });
  const output = execFileSync(process.execPath, ['index.mjs'], { cwd: outdir, encoding: 'utf8' });
  expect(output).toBe('{"n":1}\n'.repeat(3));

  const atStart = new Set(Object.keys(metafile.inputs).filter((file) => file.endsWith('<stdin>')));
  for (const file of atStart) {
    for (const { kind, path } of metafile.inputs[file]?.imports ?? [])
      if (kind !== 'dynamic-import') atStart.add(path);
  }
  expect(atStart).toContain('runtime/history/schemas/decoders.ts');
  expect([...atStart].filter((file) => /node_modules\/(avsc|protobufjs|ajv)\//.test(file))).toEqual(
    [],
  );
});
