import { checkConfig } from '../../model/config/check.ts';
import { ga4Properties } from '../../model/kinds/ga4/settings.ts';
import { histories } from '../../model/kinds/history/settings.ts';

export const BASE = {
  name: 'acme',
  google: { project: 'acme-data', region: 'us-central1' },
  snowflake: { organization: 'ACME', account: 'PROD', database: 'ANALYTICS', schema: 'RAW' },
};

/** A config with the one property 123. */
export const configWith = (property = {}, rest = {}) => ({
  ...BASE,
  ga4: [{ property: 123, ...property }],
  ...rest,
});

export const settingsWith = (property = {}, rest = {}) =>
  ga4Properties(checkConfig(configWith(property, rest)))[0];

/** A config with the one history pipeline digital, from the topic person to person_events. */
export const historyConfig = (pipeline = {}, topic = {}) => ({
  name: BASE.name,
  google: BASE.google,
  history: [
    {
      name: 'digital',
      dataset: 'digital_history',
      kafka: { brokers: ['127.0.0.1:9'] },
      topics: [{ topic: 'person', table: 'person_events', ...topic }],
      ...pipeline,
    },
  ],
});

export const historyWith = (pipeline = {}, topic = {}) =>
  histories(checkConfig(historyConfig(pipeline, topic)))[0];

export const silentLog = { info() {}, warn() {}, error() {} };
