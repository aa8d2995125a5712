import { STANDARD_COLUMNS } from '../../../model/kinds/history/columns.ts';
import { eventsPrefix, historyNames } from '../../../model/kinds/history/settings.ts';
import { FUNCTION_TIMEOUT_MS, MINUTE_MS, SECOND_MS, WORK_BUDGET_MS } from '../../../model/time.ts';
import { FirnError } from '../../../runtime/core/errors.ts';
import { linesOf } from '../../../runtime/history/files.ts';
import { historyPipeline } from '../../../runtime/history/pipeline.ts';
import { parseBatches } from '../../../runtime/history/sharing/wire.ts';
import { HashKey } from '../../../runtime/privacy/hash-key.ts';
import { Gate } from '../gate.ts';
import { MemoryArchive } from '../memory-archive.ts';
import { MemoryBucket } from '../memory-bucket.ts';
import { MemoryKafka } from '../memory-kafka.ts';
import { Timeline } from '../timeline.ts';
import { START } from '../world.ts';

export const HASH_KEY = new HashKey('a key for the tests and no other use', 'a test');

/** A table and its transfer, which as in BigQuery knows only the time of its last success. */
class MemoryBigQuery {
  /** Each row's `payload.n`. */
  rows = [];
  swaps = 0;
  /** The types of the columns that the runtime has added. */
  added = {};
  state = { enabled: true, running: false, succeededAt: undefined, failure: undefined };
  #rebuilds = new Map();
  /** Where each `n` was in Kafka. */
  #places = new Map();

  constructor(world) {
    this.world = world;
  }

  #rowsOf(files) {
    const rows = files.flatMap((file) =>
      linesOf(this.world.archive.files.get(file).text).map((line) => JSON.parse(line)),
    );
    for (const row of rows) this.#places.set(row.payload.n, row);
    return rows.map(({ payload }) => payload.n);
  }

  /** The row that was last loaded for an event. */
  rowOf(n) {
    return this.#places.get(n);
  }

  async status() {
    return { ...this.state };
  }

  async columns() {
    return { ...STANDARD_COLUMNS, ...this.added };
  }

  async addColumns(_, columns) {
    for (const { name, type } of columns) this.added[name] ??= type;
  }

  async rowCount() {
    return this.rows.length;
  }

  async ends() {
    const ends = {};
    for (const { kafka_partition, kafka_offset } of this.rows.flatMap(
      (n) => this.#places.get(n) ?? [],
    ))
      ends[kafka_partition] = Math.max(ends[kafka_partition] ?? 0, Number(kafka_offset) + 1);
    return ends;
  }

  isBefore(n, month) {
    return this.#places.get(n).timestamp < month;
  }

  async checksum(_, first) {
    const rows = this.rows.filter((n) => !this.isBefore(n, first));
    const offsets = rows.reduce((sum, n) => sum + BigInt(this.#places.get(n).kafka_offset), 0n);
    return { rows: rows.length, offsets };
  }

  async countBefore(_, month) {
    return this.rows.filter((n) => this.isBefore(n, month)).length;
  }

  async deleteBefore(_, month) {
    this.#commit(this.rows.filter((n) => !this.isBefore(n, month)));
  }

  /** Returns the function that restores the table, of which the transfer hears nothing. */
  backUp() {
    const backup = this.rows;
    return () => {
      this.rows = backup;
    };
  }

  async setEnabled(_, enabled) {
    this.state.enabled = enabled;
  }

  async start(table) {
    const { timeline, archive, fate } = this.world;
    if (!this.state.enabled || this.state.running) return;
    this.state.running = true;
    const at = timeline.now();
    const files = (await archive.list(eventsPrefix(table)))
      .filter(({ createdAt }) => createdAt >= (this.state.succeededAt ?? 0) && createdAt < at)
      .map(({ name }) => name);
    const { durationMs, fails } = fate.ofJob();
    timeline.at(at + durationMs, () => {
      const failure =
        fails || files.length > 10_000 || this.#lacksAny(files)
          ? { at, message: 'the load failed' }
          : undefined;
      Object.assign(this.state, { running: false, failure }, !failure && { succeededAt: at });
      if (!failure) this.#commit([...this.rows, ...this.#rowsOf(files)]);
    });
  }

  #lacksAny(files) {
    return files.some((file) => !this.world.archive.files.has(file));
  }

  #commit(rows) {
    this.rows = rows;
    this.world.onCommit(rows);
  }

  async rebuild({ id, files, firstMonth }) {
    const { timeline, fate } = this.world;
    if (!this.#rebuilds.has(id)) {
      const { durationMs, fails } = fate.ofJob();
      this.#rebuilds.set(id, 'running');
      timeline.at(timeline.now() + durationMs, () => {
        const hasFailed = fails || this.#lacksAny(files);
        this.#rebuilds.set(id, hasFailed ? 'failed' : 'done');
        if (hasFailed) return;
        this.swaps++;
        this.#commit(this.#rowsOf(files).filter((n) => !this.isBefore(n, firstMonth)));
      });
    }
    if (this.#rebuilds.get(id) === 'failed') throw new FirnError('transient', 'the job failed', '');
    return this.#rebuilds.get(id) === 'done';
  }

  async abandon(_, id) {
    if (!this.#rebuilds.has(id)) this.#rebuilds.set(id, 'failed');
    return this.#rebuilds.get(id) !== 'running';
  }
}

/** One history pipeline's Kafka and cloud, in memory and on a simulated clock. */
export class HistoryWorld {
  timeline = new Timeline(START);
  kafka = new MemoryKafka(this.timeline);
  archive = new MemoryArchive(this.timeline);
  otherArchive = new MemoryArchive(this.timeline);
  stateBucket = new MemoryBucket(this.timeline);
  bigQuery = new MemoryBigQuery(this);
  fate = { ofCall: () => ({ delayMs: 20 }), ofJob: () => ({ durationMs: 20 * SECOND_MS }) };
  hashKey = HASH_KEY;
  registry = undefined;
  /** How many files other instances have reported. */
  sharedFiles = 0;
  calls = [];
  logged = [];
  /** What its workers and commands have ended with. */
  thrown = [];
  trace = () => {};
  onCommit = () => {};
  #ids = 0;

  constructor(settings) {
    this.settings = settings;
    this.stateObject = historyNames(settings).stateObject;
  }

  /** Under another name, a pipeline has an archive and a state of its own. */
  pipeline(settings = this.settings, archive = this.archive) {
    const gate = new Gate(this, `worker-${++this.#ids}`);
    const write = (fields, line) => this.logged.push({ line, ...fields });
    const bigQuery = gate.around('bigquery', this.bigQuery);
    const { status, start, setEnabled } = bigQuery;
    return historyPipeline(settings, {
      topics: gate.around('kafka', this.kafka),
      archive: gate.around('archive', archive),
      stateBucket: gate.around('state', this.stateBucket),
      transfers: { status, start, setEnabled, scheduled: true },
      tables: bigQuery,
      hashKey: async () => this.hashKey,
      registry: this.registry && gate.around('registry', this.registry),
      shareTurn: (turn) => gate.pass('function.turn', () => this.#serve(turn, settings, archive)),
      clock: this.timeline,
      log: { info: write, warn: write, error: write },
      newId: () => `${++this.#ids}`.padStart(8, '0'),
      leaseMs: 5 * MINUTE_MS,
    });
  }

  /** Another instance, with faults of its own. It works on after its caller has given up. */
  async #serve(turn, { name }, archive) {
    const overHttp = (json) => JSON.parse(JSON.stringify(json));
    const deadline = Math.min(turn.deadline, this.timeline.now() + WORK_BUDGET_MS);
    const served = this.pipeline({ ...this.settings, name }, archive)
      .takeTurn(overHttp({ ...turn, deadline }))
      .catch((error) => void this.thrown.push(error));
    const reply = await Promise.race([served, this.timeline.sleep(FUNCTION_TIMEOUT_MS)]);
    if (!reply) throw new FirnError('unavailable', 'the function did not answer', '');
    const batches = parseBatches(overHttp(reply));
    this.sharedFiles += batches.filter(({ file }) => file).length;
    return batches;
  }

  startWakeUp(budgetMs = WORK_BUDGET_MS) {
    return this.pipeline().run({ trigger: 'schedule', deadline: this.timeline.now() + budgetMs });
  }

  wake(budgetMs = undefined) {
    return this.timeline.finish(this.startWakeUp(budgetMs));
  }

  ask(question) {
    return this.timeline.finish(question(this.pipeline()));
  }

  pass(durationMs) {
    return this.timeline.runUntil(this.timeline.now() + durationMs);
  }

  /** A scheduled run of the transfer, to its end. */
  async transfer() {
    await this.pass(1);
    await this.bigQuery.start(this.settings.topics[0].table);
    await this.pass(MINUTE_MS);
  }
}
