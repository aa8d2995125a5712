import { readdirSync } from 'node:fs';
import { stringify } from 'yaml';
import { forEachPipeline } from '../../cli/pipelines.ts';
import { configWith, historyConfig } from './config.ts';
import { jsonl, Project } from './folder.ts';
import { event, KAFKA } from './snowplow.ts';

const SINKS = ['ANALYTICS_123', 'CONTACTS', 'digital_history.person_events', 'EVENTS'];

/** A user's folder with one pipeline of each kind: 123, contacts, digital and web. */
export class AllKinds extends Project {
  #days = 0;

  /** `rest` replaces the entries of a kind. */
  configure(property = {}, rest = {}) {
    const config = configWith(property, {
      sync: [{ name: 'contacts', source: 'acme-crm.crm.contacts' }],
      history: historyConfig().history,
      snowplow: [{ name: 'web', ...KAFKA }],
      ...rest,
    });
    this.write('firn.yaml', stringify(config));
  }

  /** Gives each source one more row. */
  grow() {
    const n = ++this.#days;
    this.table(`events_2026030${n}.jsonl`, jsonl({ event_timestamp: n }));
    this.write(`bigquery/acme-crm/crm/contacts/${n}.jsonl`, jsonl({ n }));
    this.write(`topics/person/${n}`, jsonl({ n }));
    this.write(`topics/enriched/${n}`, `${event(n)}\n`);
    return this;
  }

  askAll(question, name = undefined) {
    return forEachPipeline(
      { config: this.path('firn.yaml'), local: this.root },
      { name },
      question,
    );
  }

  /** Returns the problems. */
  async runAll() {
    const reports = await this.askAll((it) => it.run({ trigger: 'manual' }));
    return reports.flatMap(({ problems }) => problems);
  }

  async counts() {
    const counts = SINKS.map((sink) => `(SELECT count(*)::INT FROM ${sink})`);
    return (await this.query(`SELECT ${counts.join(', ')}`))[0];
  }

  stateFile(object) {
    const bucket = readdirSync(this.path('buckets')).find((name) => name.endsWith('-state'));
    return this.path(`buckets/${bucket}/${object}`);
  }
}
