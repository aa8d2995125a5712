import assert from 'node:assert/strict';
import { snowplowNames } from '../../../model/kinds/snowplow/settings.ts';
import { MINUTE_MS, SECOND_MS } from '../../../model/time.ts';
import { snowflakeDialect } from '../../../runtime/adapters/snowflake/dialect.ts';
import { snowflakeEvents } from '../../../runtime/adapters/snowflake/events.ts';
import { keptCopy } from '../../../runtime/snowplow/kept-rows.ts';
import { snowplowPipeline } from '../../../runtime/snowplow/pipeline.ts';
import { LoaderService } from '../../../runtime/snowplow/service.ts';
import { Gate } from '../gate.ts';
import { MemoryArchive } from '../memory-archive.ts';
import { MemoryBucket } from '../memory-bucket.ts';
import { MemoryKafka } from '../memory-kafka.ts';
import { Timeline } from '../timeline.ts';
import { START } from '../world.ts';
import { MemoryChannels } from './channels.ts';
import { MemoryTable } from './table.ts';

/** A message comes again every minute, or once its listener has closed, until it is acknowledged. */
class MemoryPubSub {
  unacknowledged = new Set();
  onAck = () => {};

  constructor(timeline) {
    this.timeline = timeline;
  }

  publish(text) {
    this.unacknowledged.add({ data: Buffer.from(text), time: this.timeline.now(), dueAt: 0 });
  }

  subscription(gate) {
    let isOpen = false;
    const deliver = (onDelivery) => {
      if (!isOpen || gate.isDead) return;
      for (const message of [...this.unacknowledged].filter(
        ({ dueAt }) => dueAt <= this.timeline.now(),
      )) {
        message.dueAt = this.timeline.now() + MINUTE_MS;
        const ack = () => {
          this.onAck(`${message.data}`);
          if (isOpen && !gate.isDead) this.unacknowledged.delete(message);
        };
        onDelivery({ ...message, ack });
      }
      this.timeline.at(this.timeline.now() + SECOND_MS, () => deliver(onDelivery));
    };
    return {
      listen(onDelivery) {
        isOpen = true;
        deliver(onDelivery);
      },
      async close() {
        isOpen = false;
      },
    };
  }
}

/** One loader's source and cloud, in memory and on a simulated clock. */
export class SnowplowWorld {
  timeline = new Timeline(START);
  kafka = new MemoryKafka(this.timeline);
  pubsub = new MemoryPubSub(this.timeline);
  archive = new MemoryArchive(this.timeline);
  stateBucket = new MemoryBucket(this.timeline);
  table = new MemoryTable();
  channels = new MemoryChannels(
    (commit) => this.timeline.at(this.timeline.now() + this.fate.ofCommit(), commit),
    () => this.table.columns.map((name) => name.toLowerCase()),
  );
  fate = { ofCall: () => ({ delayMs: 20 }), ofCommit: () => 5 * SECOND_MS };
  calls = [];
  logged = [];
  /** What its workers and commands have ended with. */
  thrown = [];
  trace = () => {};
  #ids = 0;

  constructor(settings) {
    this.settings = settings;
    this.stateObject = snowplowNames(settings).stateObject;
  }

  /** A pipeline without erasures, retention or field lists must never use the warehouse. */
  sqlPorts(gate) {
    return {
      database: {
        dialect: snowflakeDialect,
        connect: (work) => work(gate.around('sql', this.table)),
      },
      warehouse: {
        dialect: snowflakeDialect,
        connect: () => assert.fail('the warehouse was woken'),
      },
      eventsDialect: snowflakeEvents('LOADER', undefined),
    };
  }

  #ports(gate) {
    const { timeline, channels } = this;
    const write = (level) => (fields, line) => this.logged.push({ level, line, ...fields });
    const open = async (name) => {
      let { turn, status: opened } = await gate.pass('stream.open', () => channels.open(name));
      const append = async (body, token) => {
        const sent = turn;
        const kept = keptCopy(body);
        const rows = await kept.read();
        turn = await gate.pass('stream.append', () => channels.append(name, sent, rows, token));
        assert(rows.equals(body), 'the rows were overwritten during their append');
        return kept;
      };
      return {
        opened,
        append,
        status: () => gate.pass('stream.status', () => channels.status(name)),
      };
    };
    return {
      source: this.settings.kafka
        ? { topics: gate.around('kafka', this.kafka) }
        : { subscription: this.pubsub.subscription(gate) },
      stream: {
        open,
        channels: () => gate.pass('stream.channels', () => channels.names),
        keepsTokens: channels.keepsTokens,
      },
      ...this.sqlPorts(gate),
      checkEnvironment: async () => {},
      archive: gate.around('archive', this.archive),
      stateBucket: gate.around('state', this.stateBucket),
      clock: {
        now: timeline.now,
        sleep: (...wait) => (gate.isDead ? new Promise(() => {}) : timeline.sleep(...wait)),
      },
      log: { info: write('info'), warn: write('warn'), error: write('error') },
      newId: () => `id${++this.#ids}`,
      leaseMs: 90 * SECOND_MS,
    };
  }

  startWorker() {
    const gate = new Gate(this, `worker-${++this.#ids}`);
    const service = new LoaderService(this.settings, this.#ports(gate));
    const stopping = new AbortController();
    const ended = service.serve(stopping.signal);
    const stop = () => {
      stopping.abort();
      return ended;
    };
    return { gate, service, stop };
  }

  /** The pipeline as a new command has it. */
  get pipeline() {
    return snowplowPipeline(this.settings, this.#ports(new Gate(this, 'cli')));
  }

  ask(question) {
    return this.timeline.finish(question(this.pipeline));
  }

  pass(durationMs) {
    return this.timeline.runUntil(this.timeline.now() + durationMs);
  }

  send(text, partition = 0) {
    return this.settings.kafka ? this.kafka.produce(partition, text) : this.pubsub.publish(text);
  }

  get numbers() {
    return this.channels.rows.map(({ txn_id }) => txn_id).sort((a, b) => a - b);
  }

  /** The lines of the files in a folder of the bucket. */
  kept(folder) {
    return [...this.archive.files.values()]
      .filter(({ name }) => name.startsWith(folder))
      .flatMap(({ text }) => text.split('\n').slice(0, -1))
      .map((line) => JSON.parse(line));
  }
}
