import { expect, test } from 'vitest';
import { writeDeployedConfig } from '../../../model/config/deployed.ts';
import { readDeployedSettings } from '../../../model/config/deployed-settings.ts';
import { historyWith, settingsWith } from '../../support/config.ts';
import { KAFKA, snowplowWith } from '../../support/snowplow.ts';
import { syncWith } from '../../support/sync.ts';

const without = (settings, keys) =>
  JSON.parse(JSON.stringify(settings, (key, value) => (keys.includes(key) ? undefined : value)));

test.each([
  ['ga4', settingsWith(), ['interval', 'shrinkLimit', 'excludeFields', 'backfillShare']],
  ['sync', syncWith(), ['maxRows', 'flatten', 'warehouseSize']],
  ['history', historyWith(), ['maxLag', 'timeField', 'columns']],
  ['snowplow', snowplowWith(KAFKA), ['maxColumns', 'start']],
])("%s settings that an older stack left out get the config's defaults", (kind, settings, keys) => {
  const older = without(settings, keys);
  for (const key of keys) expect(JSON.stringify(settings)).toContain(`"${key}"`);
  expect(readDeployedSettings(kind, writeDeployedConfig(older))).toEqual(settings);
});
