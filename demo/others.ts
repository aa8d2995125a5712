import { mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { EVENT_FIELDS } from '../model/kinds/snowplow/fields.ts';
import { DIRECTORY, type Expectation, runAfter } from './stage.ts';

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

const some = (amount: number, line: (n: number) => string, first = 0) =>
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
    ...{
      event: 'page_view',
      v_collector: 'demo',
      v_etl: 'demo',
      collector_tstamp: '2026-03-06 18:00:00',
    },
    event_id: `00000000-0000-4000-8000-${`${n}`.padStart(12, '0')}`,
    contexts: JSON.stringify(
      described('com.snowplowanalytics.snowplow/contexts', [
        described(`com.example/${entity}`, { id: n }),
      ]),
    ),
  };
  return EVENT_FIELDS.map(({ name }) => fields[name] ?? '').join('\t');
};

const CONTACTS = 'bigquery/acme-data/crm/contacts.jsonl';

const ACTS = [
  {
    title: 'sync: a nested BigQuery table, flattened into Snowflake',
    name: 'contacts',
    scenes: [
      ['06T16:00', '50 contacts, two addresses each', CONTACTS, some(50, contact)],
      [
        '06T16:30',
        'ten go, and a field is added',
        CONTACTS,
        some(40, (id) => contact(id, { tier: 'gold' })),
      ],
    ],
    expected: { source: 'crm.contacts', rows: 80, sink: 'CONTACTS' },
  },
  {
    title: 'history: Kafka, by an archive, into BigQuery',
    name: 'digital',
    scenes: [
      [
        '05T17:00',
        '500 events, and one not JSON',
        'topics/person/1',
        [...some(500, login), 'oops'],
      ],
    ],
    expected: { source: 'topic person', rows: 500, sink: 'digital_history.person_events' },
  },
  {
    title: 'snowplow: enriched events, streamed into Snowflake',
    name: 'web',
    scenes: [
      ['06T18:00', '300 page views', 'topics/enriched/1', some(300, enriched('user'))],
      [
        '06T18:01',
        'a new schema needs a column',
        'topics/enriched/2',
        some(20, enriched('cart'), 300),
      ],
    ],
    expected: { source: 'topic enriched', rows: 320, sink: 'EVENTS' },
  },
] as const;

export async function playOthers(): Promise<Expectation[]> {
  for (const { title, name, scenes } of ACTS) {
    console.log(`\n${title}`);
    for (const [dayAndHour, says, place, lines] of scenes) {
      const time = `2026-03-${dayAndHour}Z`;
      const file = path.join(DIRECTORY, place);
      mkdirSync(path.dirname(file), { recursive: true });
      writeFileSync(file, `${lines.join('\n')}\n`);
      utimesSync(file, new Date(time), new Date(time));
      await runAfter(name, time, says);
    }
  }
  return ACTS.map(({ expected }) => expected);
}
