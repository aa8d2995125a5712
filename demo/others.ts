import { mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { EVENT_FIELDS } from '../model/kinds/snowplow/fields.ts';
import type { Scenario } from './scenario.ts';

export const OTHER_PIPELINES = `sync:
  - { name: contacts, source: crm.contacts }
history:
  - name: digital
    dataset: digital_history
    kafka: { brokers: [broker-1.example.com:9092] }
    topics: [{ topic: person, table: person_events }]
snowplow:
  - { name: web, pubsub: { topic: enriched } }
`;

const linesOf = (amount: number, line: (n: number) => string, first = 0) =>
  Array.from({ length: amount }, (_, at) => line(first + at));

/** Each has two addresses, and so becomes two rows. */
const contact = (id: number, more = {}) =>
  JSON.stringify({ id, addresses: [{ city: 'Bergen' }, { city: 'Valdivia' }], ...more });

const login = (n: number) => JSON.stringify({ timestamp: '2026-03-05T17:00:00Z', person: n });

const described = (name: string, data: unknown) => ({
  schema: `iglu:${name}/jsonschema/1-0-0`,
  data,
});

const enriched = (entity: string) => (n: number) => {
  const fields: Record<string, string> = {
    event: 'page_view',
    v_collector: 'demo',
    v_etl: 'demo',
    collector_tstamp: '2026-03-06 18:00:00',
    event_id: `00000000-0000-4000-8000-${`${n}`.padStart(12, '0')}`,
    contexts: JSON.stringify(
      described('com.snowplowanalytics.snowplow/contexts', [
        described(`com.example/${entity}`, { id: n }),
      ]),
    ),
  };
  return EVENT_FIELDS.map(({ name }) => fields[name] ?? '').join('\t');
};

export function otherScenarios(directory: string): Scenario[] {
  const writes = (name: string, at: string, description: string, lines: string[]) => ({
    time: `2026-03-${at}Z`,
    description,
    write(time: string) {
      const file = path.join(directory, name);
      mkdirSync(path.dirname(file), { recursive: true });
      writeFileSync(file, `${lines.join('\n')}\n`);
      utimesSync(file, new Date(time), new Date(time));
    },
  });
  const contacts = 'bigquery/acme-data/crm/contacts.jsonl';
  const withTier = linesOf(40, (id) => contact(id, { tier: 'gold' }));
  const logins = [...linesOf(500, login), 'oops'];
  const withCart = linesOf(20, enriched('cart'), 300);
  return [
    {
      title: 'sync: a nested BigQuery table, flattened into Snowflake',
      pipeline: 'contacts',
      changes: [
        writes(contacts, '06T16:00', '50 contacts, two addresses each', linesOf(50, contact)),
        writes(contacts, '06T16:30', 'ten go, and a field is added', withTier),
      ],
      expected: () => [{ source: 'crm.contacts', rows: 80, sink: 'CONTACTS' }],
    },
    {
      title: 'history: Kafka, by an archive, into BigQuery',
      pipeline: 'digital',
      changes: [writes('topics/person/1', '05T17:00', '500 events, and one not JSON', logins)],
      expected: () => [
        { source: 'topic person', rows: 500, sink: 'digital_history.person_events' },
      ],
    },
    {
      title: 'snowplow: enriched events, streamed into Snowflake',
      pipeline: 'web',
      changes: [
        writes('topics/enriched/1', '06T18:00', '300 page views', linesOf(300, enriched('user'))),
        writes('topics/enriched/2', '06T18:01', 'a new schema needs a column', withCart),
      ],
      expected: () => [{ source: 'topic enriched', rows: 320, sink: 'EVENTS' }],
    },
  ];
}
