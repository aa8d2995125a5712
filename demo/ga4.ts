import path from 'node:path';
import { datasetName, sinkName, sliceOfTable } from '../model/kinds/ga4/export-types.ts';
import { DemoProperty } from './property.ts';
import type { Scenario, SourceChange } from './scenario.ts';

const PROPERTY = '123456789';

const daily = (date: string) => ({ type: 'daily', date }) as const;
const intraday = (date: string) => ({ type: 'intraday', date }) as const;
const users = (date: string) => ({ type: 'pseudonymous_users', date }) as const;

function landDaily(ga4: DemoProperty, date: string, time: string): void {
  ga4.append(daily(date), ga4.rows(intraday(date)), time);
  ga4.append(users(date), ga4.users(date, 211), time);
  ga4.drop(intraday(date));
}

const changesOf = (ga4: DemoProperty): SourceChange[] => [
  {
    time: '2026-03-02T08:00Z',
    description: 'a week of history is waiting',
    write(time) {
      for (const day of ['02-23', '02-24', '02-25', '02-26', '02-27', '02-28', '03-01']) {
        ga4.append(daily(`2026-${day}`), ga4.events(`2026-${day}`, 1200), time);
      }
    },
  },
  {
    time: '2026-03-02T09:00Z',
    description: "today's intraday table appears",
    write: (time) =>
      ga4.append(intraday('2026-03-02'), ga4.events('2026-03-02', 400, [0, 9]), time),
  },
  {
    time: '2026-03-02T17:00Z',
    description: 'more events stream in',
    write: (time) =>
      ga4.append(intraday('2026-03-02'), ga4.events('2026-03-02', 550, [9, 17]), time),
  },
  {
    time: '2026-03-02T18:00Z',
    description: 'an event of 07:00 arrives late',
    write: (time) => ga4.append(intraday('2026-03-02'), ga4.events('2026-03-02', 1, [7, 8]), time),
  },
  { time: '2026-03-02T19:00Z', description: 'nothing changes', write: () => undefined },
  {
    time: '2026-03-03T00:30Z',
    description: 'midnight: a new intraday table',
    write(time) {
      ga4.append(intraday('2026-03-02'), ga4.events('2026-03-02', 300, [17, 24]), time);
      ga4.append(intraday('2026-03-03'), ga4.events('2026-03-03', 20, [0, 0.5]), time);
    },
  },
  {
    time: '2026-03-03T15:00Z',
    description: "Monday's daily table lands",
    write: (time) => landDaily(ga4, '2026-03-02', time),
  },
  {
    time: '2026-03-05T15:00Z',
    description: 'day three: Google rewrites Monday',
    write(time) {
      const rows = [...ga4.rows(daily('2026-03-02')), ...ga4.events('2026-03-02', 37)];
      ga4.drop(daily('2026-03-02'));
      ga4.append(daily('2026-03-02'), rows, time);
    },
  },
  {
    time: '2026-03-06T15:00Z',
    description: "Tuesday's daily table lands late",
    write(time) {
      landDaily(ga4, '2026-03-03', time);
      ga4.append(intraday('2026-03-06'), ga4.events('2026-03-06', 700, [0, 15]), time);
    },
  },
];

export function ga4Scenario(directory: string): Scenario {
  const ga4 = new DemoProperty(path.join(directory, 'bigquery/acme-data', datasetName(PROPERTY)));
  return {
    title: 'ga4: five days of a property, from BigQuery into Snowflake',
    pipeline: PROPERTY,
    changes: changesOf(ga4),
    expected: () =>
      [...ga4.tables()].flatMap(([source, { length: rows }]) => {
        const slice = sliceOfTable(source);
        if (!slice) return [];
        const where = `source_table_date = '${slice.date}'`;
        return { source, rows, sink: sinkName(PROPERTY, slice.type), where };
      }),
  };
}
