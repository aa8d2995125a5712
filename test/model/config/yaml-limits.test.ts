import { expect, test } from 'vitest';
import { parseConfig } from '../../../model/config/yaml.ts';

const HEAD = `name: acme
google: { project: acme-data, region: us-central1 }
snowflake: { organization: ACME, account: PROD, database: ANALYTICS, schema: RAW }
`;
const parse = (text) => parseConfig(Buffer.from(HEAD + text), 'firn.yaml');
const lines = (count, line) => Array.from({ length: count }, (_, n) => `${line(n)}\n`).join('');

test.each([
  [`x-a:\n${lines(5001, (n) => ` k${n}: 1`)}`, ':5005: is in a mapping of over 5000 keys'],
  [`x-a: &a ${'a'.repeat(100_000)}\nx-b: [${Array(200).fill('*a')}]`, ':5: takes the config past'],
  [
    `x-0: &a0 []\n${lines(30, (n) => `x-${n + 1}: &a${n + 1} [*a${n}, *a${n}]`)}`,
    'past 250000 keys and values',
  ],
  [
    `x-0: &a0 {}\n${lines(30, (n) => `x-${n + 1}: &a${n + 1} { <<: [*a${n}, *a${n}] }`)}`,
    'past 250000 keys and values',
  ],
  [`x-a: ${'['.repeat(100)}${']'.repeat(100)}`, 'nested over 64 levels'],
  ['x-a: { b: 1, b: 2 }', ':4: is not valid YAML (Map keys must be unique)'],
])('config %# is refused by line', (text, problem) => {
  expect(() => parse(text)).toThrow(problem);
});

test('500 properties share their anchors', () => {
  const { ga4 } = parse(
    `x-a: &a { retired: true }\nx-b: &b { <<: *a }\nga4:\n${lines(500, (n) => `  - { <<: [*b, *a], property: ${n + 1} }`)}`,
  );
  expect(ga4.filter(({ retired }) => retired)).toHaveLength(500);
});
