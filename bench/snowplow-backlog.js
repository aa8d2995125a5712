// The built loader, from a real broker to gzipped requests, which are dropped and commit 2 s later.
import { checkConfig } from '../dist/model/config/check.js';
import { ATOMIC_COLUMNS } from '../dist/model/kinds/snowplow/fields.js';
import { snowplows } from '../dist/model/kinds/snowplow/settings.js';
import { googleAccess } from '../dist/runtime/adapters/google/access.js';
import { SnowpipeStream } from '../dist/runtime/adapters/snowflake/stream.js';
import { snowplowPipeline } from '../dist/runtime/snowplow/pipeline.js';
import { cloudSnowplowPorts } from '../dist/runtime/wiring/cloud/snowplow.js';
import { MemoryBucket } from '../test/simulation/memory-bucket.ts';
import { MemoryTable } from '../test/simulation/snowplow/table.ts';

const [settings] = snowplows(checkConfig(JSON.parse(process.argv[2])));
const log = { info() {}, warn: console.error, error: console.error };
const ports = cloudSnowplowPorts(settings, await googleAccess('bench'), log);

const statuses = {};
let lastSentAt;
async function call(_, path) {
  const [, name, token] = /channels\/(\w+)(?:.*offsetToken=([^&]+))?/.exec(path) ?? [];
  if (name) statuses[name] ??= {};
  if (token) lastSentAt = performance.now();
  if (token)
    setTimeout(
      () =>
        Object.assign(statuses[name], { last_committed_offset_token: decodeURIComponent(token) }),
      2000,
    );
  return {
    next_continuation_token: '',
    channel_status: statuses[name],
    channel_statuses: statuses,
  };
}
const table = Object.assign(new MemoryTable(), {
  columns: ATOMIC_COLUMNS.map(({ name }) => name.toUpperCase()),
});
const database = { dialect: ports.database.dialect, connect: (work) => work(table) };
const began = performance.now();
const { loads } = await snowplowPipeline(settings, {
  ...ports,
  stream: new SnowpipeStream({ call }, database, settings.table),
  database,
  stateBucket: new MemoryBucket(ports.clock),
}).run({ trigger: 'manual' });
console.log(
  JSON.stringify({
    count: loads[0].rows,
    seconds: (performance.now() - began) / 1000,
    sendingSeconds: (lastSentAt - began) / 1000,
  }),
);
process.exit();
