import { expect, test } from 'vitest';
import { jsonl, Project } from '../../../support/folder.ts';

test("the console's quoted floats and booleans, and integers with exponents, get their types", async () => {
  const project = new Project();
  project.table(
    'events_20260309.jsonl',
    '{"event_timestamp":1.7e15,"is_active_user":"false","event_value_in_usd":"120","items":[{"price":"-inf"}],"x":NaN,"y":"NaN"}',
  );
  project.table('users_20260309.jsonl', jsonl({ user_ltv: { revenue_in_usd: '9.5' } }));
  expect((await project.run()).problems).toEqual([]);
  expect(await project.raw()).toEqual([
    '{"event_timestamp":1700000000000000,"is_active_user":false,"event_value_in_usd":120.0,"items":[{"price":-Infinity}],"x":NaN,"y":"NaN"}',
  ]);
  expect(await project.raw('USERS_123')).toEqual(['{"user_ltv":{"revenue_in_usd":9.5}}']);
});

test('NaN and the infinities in Parquet pass excludeFields', async () => {
  const project = new Project({ excludeFields: ['user_id'] });
  await project.parquet(
    'events_20260309.parquet',
    `SELECT 'u' AS user_id, 'a "NaN"' AS text, ['nan', 'inf', '-inf']::DOUBLE[] AS odd`,
  );
  await project.run();
  expect(await project.raw()).toEqual(['{"text":"a \\"NaN\\"","odd":[NaN,Infinity,-Infinity]}']);
});

test.each([
  ['[{\n"a": 1\n}]', /events_20260309.json is one JSON array/],
  ['{\n"a": 1\n}', /spread over several lines/],
  ['{}\n{"a":[{"b":"\\ud83d"}]}', /json, line 2: the field "a.b" has half of a surrogate pair/],
  ['{"event_value_in_usd":"n/a"}', /line 1: event_value_in_usd is "n\/a", not a float/],
  ['{"__proto__":{"a":1}}', /line 1: a key __proto__/],
])('%j is refused by its cause', async (content, message) => {
  const project = new Project();
  project.table('events_20260309.json', content);
  expect((await project.run()).problems[0].message).toMatch(message);
});
