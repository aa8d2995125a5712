// From messages' bytes to a request body, by the built code or by Snowplow's SDK.
import { readFileSync } from 'node:fs';
import sdk from 'snowplow-analytics-sdk';
import { TableLayout } from '../dist/runtime/snowplow/layout.js';
import { RowBuffer } from '../dist/runtime/snowplow/row-buffer.js';
import { schemaReader } from '../dist/runtime/snowplow/schemas.js';
import { transformEvents } from '../dist/runtime/snowplow/transform.js';

const BATCH = 1000;
const BATCHES = 40;

const [mode, file] = process.argv.slice(2);
const lines = readFileSync(file, 'utf8').split('\n');
const messages = Array.from({ length: BATCH }, (_, at) => Buffer.from(lines[at % lines.length]));
const rules = { layout: TableLayout.completed(), maxColumns: 1000, readSchema: schemaReader([]) };
const output = new RowBuffer();
const objects = () => messages.map((message) => sdk.transform(message.toString()));
const once = {
  firn: () => transformEvents(messages, rules, '2026-03-10T12:00:00.000Z', output).rows,
  objects: () => objects().length,
  body: () =>
    Buffer.from(
      objects()
        .map((row) => `${JSON.stringify(row)}\n`)
        .join(''),
    ) && BATCH,
}[mode];

for (let warming = 0; warming < 5; warming++) once();
const began = performance.now();
let count = 0;
for (let batch = 0; batch < BATCHES; batch++) count += once();
if (count !== BATCH * BATCHES) throw new Error(`only ${count} events became rows`);
console.log(JSON.stringify({ count, seconds: (performance.now() - began) / 1000 }));
