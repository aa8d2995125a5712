import path from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { checkConfig } from '../../model/config/check.ts';
import { mergeConfigs } from '../../model/config/merge.ts';
import { BASE } from '../support/config.ts';
import { blocksOf, followPage, PAGES } from './pages.ts';

const source = (data) => ({ data, locate: () => ({ label: 'example' }) });

const WITH_EXAMPLES = [
  'ga4',
  'sync',
  'history',
  'history-messages',
  'history-shaping',
  'snowplow',
  'privacy',
  'orchestration',
  'events',
  'reload-from-sql',
].map((kind) => `docs/${kind}.md`);

test.each(WITH_EXAMPLES)(
  'the examples of %s print what it shows',
  { tags: 'long' },
  async (page) => {
    await expect(followPage(page)).toMatchFileSnapshot(path.resolve(page));
  },
);

test.each(['README.md', ...WITH_EXAMPLES])(
  'the first config of %s is valid as it stands',
  (page) => {
    checkConfig(parse(blocksOf(page, 'yaml')[0]));
  },
);

test.each(PAGES)('each part of a config in %s is valid', (page) => {
  const parts = blocksOf(page, 'yaml');
  // A page's first config is the base of those that extend one.
  const inherited = (data) => mergeConfigs(source(parse(parts[0])), source(data)).data;
  for (const { extends: base, ...data } of parts.map((part) => parse(part)))
    checkConfig({ ...BASE, ...(base ? inherited(data) : data) });
});
