import path from 'node:path';
import { datasetName, sinkName, sliceOfTable } from '../model/kinds/ga4/export-types.ts';
import { DemoProperty } from './property.ts';
import { DIRECTORY, type Expectation, runAfter } from './stage.ts';
import { STORY } from './story.ts';

const PROPERTY = '123456789';

export async function playGa4(): Promise<Expectation[]> {
  console.log('ga4: five days of a property, from BigQuery into Snowflake');
  const ga4 = new DemoProperty(
    path.join(DIRECTORY, 'bigquery', 'acme-data', datasetName(PROPERTY)),
  );
  for (const { time, says, happens } of STORY) {
    happens(ga4, time);
    await runAfter(PROPERTY, time, says);
  }
  return [...ga4.tables()].flatMap(([source, { length: rows }]) => {
    const slice = sliceOfTable(source);
    return slice
      ? [
          {
            source,
            rows,
            sink: sinkName(PROPERTY, slice.type),
            where: `source_table_date = '${slice.date}'`,
          },
        ]
      : [];
  });
}
