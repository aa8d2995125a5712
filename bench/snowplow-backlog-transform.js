// The loader's transform alone, on a file of a backlog's events. Reading the file is not timed.
import { openSync, readSync } from 'node:fs';
import { TableLayout } from '../dist/runtime/snowplow/layout.js';
import { BATCH_BYTES } from '../dist/runtime/snowplow/reader.js';
import { RowBuffer } from '../dist/runtime/snowplow/row-buffer.js';
import { schemaReader } from '../dist/runtime/snowplow/schemas.js';
import { transformEvents } from '../dist/runtime/snowplow/transform.js';

const NEWLINE = 10;
const file = openSync(process.argv[2]);
const input = Buffer.alloc(BATCH_BYTES);
const output = new RowBuffer();
const rules = { layout: TableLayout.completed(), maxColumns: 1000, readSchema: schemaReader([]) };
const transform = (messages) =>
  transformEvents(messages, rules, '2026-03-10T12:00:00.000Z', output).rows;

/** The whole lines of one batch, and where the next one starts. */
function batchAt(position) {
  const bytes = input.subarray(0, readSync(file, input, 0, input.length, position));
  const messages = [];
  let start = 0;
  for (let end = bytes.indexOf(NEWLINE); end >= 0; end = bytes.indexOf(NEWLINE, start)) {
    messages.push(bytes.subarray(start, end));
    start = end + 1;
  }
  return { messages, next: position + start };
}

for (let warming = 0; warming < 5; warming++) transform(batchAt(0).messages);
let count = 0;
let seconds = 0;
for (let batch = batchAt(0); batch.messages.length > 0; batch = batchAt(batch.next)) {
  const began = performance.now();
  count += transform(batch.messages);
  seconds += (performance.now() - began) / 1000;
}
console.log(JSON.stringify({ count, seconds }));
