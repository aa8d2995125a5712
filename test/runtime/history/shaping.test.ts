import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkConfig } from '../../../model/config/check.ts';
import { parseConfig } from '../../../model/config/yaml.ts';
import { configWarnings } from '../../../model/pipelines.ts';
import { deadLettersIn } from '../../../runtime/history/dead-letters.ts';
import { SchemaDecoders } from '../../../runtime/history/schemas/decoders.ts';
import { HashKey } from '../../../runtime/privacy/hash-key.ts';
import { HASH_KEY, HistoryWorld } from '../../simulation/history/world.ts';
import { historyConfig, historyWith } from '../../support/config.ts';
import {
  avroRecord,
  convert,
  converterFor,
  eventOf,
  framed,
  outcomeOf,
  REGISTRY,
  registryOf,
} from '../../support/history-events.ts';

const EMAIL = 'ann@example.com';
const hash = (text) => HASH_KEY.hash(text);

describe('excludeFields', () => {
  test.each([
    ['user.email', { user: { email: EMAIL, id: 1 } }, { user: { id: 1 } }],
    ['user.email', { User: { EMAIL } }, { User: {} }],
    ['user.email', { 'user.email': EMAIL, user: { email: EMAIL } }, { user: {} }],
    ['user', { 'user.email': EMAIL, users: 2 }, { users: 2 }],
    ['to.email', { to: [{ email: EMAIL }, [{ email: EMAIL }], 3] }, { to: [{}, [{}], 3] }],
    ['shop.note', { '[shop.note]': EMAIL, note: 1 }, { note: 1 }],
    ['note', { '[note]': EMAIL }, {}],
    ['to.1', { to: ['a', EMAIL] }, { to: ['a', null] }],
    ['by.*.email', { by: { 'shop.User': { email: EMAIL } } }, { by: { 'shop.User': {} } }],
    ['user.email', { user: 'ann', email: 'kept' }, { user: 'ann', email: 'kept' }],
    [
      'a.email',
      { a: { '@type': 'T', '@bytes': EMAIL }, '@unknown': EMAIL, b: { '@bytes': '' } },
      { a: { '@type': 'T' }, b: { '@bytes': '' } },
    ],
    ['email', `{"email":"${EMAIL}","email":null}`, {}],
    ['user.email', `{"user":{"email":"${EMAIL}"},"user":{}}`, { user: {} }],
    ['email', `{"\\u0065mail":"${EMAIL}"}`, {}],
  ])('%s in %j', (path, value, left) => {
    const { line } = converterFor({ excludeFields: [path] })(eventOf({ value }));
    expect(JSON.parse(line).payload).toEqual(left);
    expect(line).not.toContain(EMAIL);
  });

  test('leaves every other digit and key as it was', () => {
    const rest = '"n":9007199254740993,"x":1.10,"z":-0,"__proto__":{"a":1e2}';
    const { line } = converterFor({ excludeFields: ['e'] })(eventOf({ value: `{"e":1,${rest}}` }));
    expect(line).toContain(`"payload":{${rest}}`);
  });

  test('keeps a field out of every row, dead letter and reason', () => {
    const read = converterFor({ excludeFields: ['e'], columns: [{ name: 'a', type: 'INTEGER' }] });
    const spoil = fc.tuple(
      fc.nat(60),
      fc.nat(2),
      fc.constantFrom('', '"', ',', '\\', '1e999', '\n'),
    );
    fc.assert(
      fc.property(fc.jsonValue({ maxDepth: 2 }), spoil, (a, [at, length, put]) => {
        const rest = JSON.stringify({ a });
        const value = `{"e":"${EMAIL}",${rest.slice(1, at)}${put}${rest.slice(at + length)}`;
        expect(JSON.stringify(read(eventOf({ value })))).not.toMatch(/ann@|example/);
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});

describe('hashFields', () => {
  test.each([
    [EMAIL, hash(EMAIL)],
    [7, hash('7')],
    [
      ['a', 7],
      [hash('a'), hash('7')],
    ],
    [hash(EMAIL), hash(EMAIL)],
    ['', ''],
    [null, null],
    [1.5, null],
    [true, null],
    [{ email: EMAIL }, null],
  ])('makes %j into %j', (id, hashed) => {
    expect(convert({ hashFields: ['id'] }, { value: { id } }).payload).toEqual({ id: hashed });
  });

  test('reaches the key, the headers and both rows of a change', () => {
    const topic = {
      envelope: 'debezium',
      keyFormat: 'json',
      hashFields: ['id', { from: 'header', path: 'User' }],
      excludeFields: [{ from: 'envelope', path: 'source.query' }],
      columns: [
        { name: 'id' },
        { name: 'k', from: 'key', type: 'JSON' },
        { name: 'user', from: 'header' },
      ],
    };
    const value = { op: 'u', before: { id: 1 }, after: { id: 2 }, source: { query: EMAIL } };
    expect(convert(topic, { value, key: { id: 2 }, headers: [['user', EMAIL]] })).toMatchObject({
      id: hash('2'),
      k: { id: hash('2') },
      user: hash(EMAIL),
      payload: { before: { id: hash('1') }, after: { id: hash('2') }, source: {} },
    });
  });

  test('is applied once to a dead letter that is replayed', () => {
    const columns = [
      { name: 'k', from: 'key' },
      { name: 'h', from: 'header' },
    ];
    const hashFields = ['id', { from: 'key' }, { from: 'header', path: 'h' }];
    const topic = { columns, hashFields, keyFormat: 'text', excludeFields: ['type'] };
    const filter = [{ path: 'type', in: ['login'] }];
    const value = { id: EMAIL, type: 'login', timestamp: '2026030112' };
    const { letter } = convert(
      { ...topic, filter },
      { value, key: EMAIL, headers: [['h', EMAIL]] },
    );
    const [event] = deadLettersIn(letter);
    expect(`${event.key} ${event.value} ${event.headers}`).not.toContain(EMAIL);
    expect(outcomeOf(converterFor({ ...topic, filter, timeFormat: 'YYYYMMDDHH' })(event))).toEqual({
      timestamp: '2026-03-01T12:00:00Z',
      k: hash(EMAIL),
      h: hash(EMAIL),
      payload: { id: hash(EMAIL), timestamp: '2026030112' },
    });
  });

  test('stops reading if the secret holds another key than before', async () => {
    const world = new HistoryWorld(historyWith({}, { hashFields: ['id'] }));
    world.kafka.produce(0, '{"n":1,"id":"a"}');
    await world.wake();
    world.hashKey = new HashKey('another key, which is as long as the first', 'a test');
    world.kafka.produce(0, '{"n":2,"id":"a"}');
    expect(await world.wake()).toMatchObject({
      loads: [],
      problems: [{ message: expect.stringContaining('is not the one that the archived events') }],
    });
  });
});

describe('a filter', () => {
  test.each([
    [{ path: 'type', in: ['login'] }, '{"type":"login"}', true],
    [{ path: 'type', in: ['login'] }, '{"type":"Login"}', false],
    [{ path: 'type', in: ['login'] }, '{}', false],
    [{ path: 'type', notIn: ['ping'] }, '{}', true],
    [{ path: 'type', notIn: ['ping'] }, '{"type":{"a":"ping"}}', true],
    [{ path: 'n', in: [7] }, '{"n":7.0}', true],
    [{ path: 'n', in: [7, true] }, '{"n":"true"}', true],
    [{ path: 'n', in: ['9007199254740993'] }, '{"n":9007199254740993}', true],
    [{ path: 'n', in: ['9007199254740993'] }, '{"n":9007199254740992}', false],
    [{ path: 'a.b', exists: true }, '{"a":{"b":null}}', false],
    [{ path: 'a.b', exists: false }, '{"a":{}}', true],
  ])('%j on %s keeps it: %s', (condition, value, isKept) => {
    expect(convert({ filter: [condition] }, { value }).skipped).toBe(
      isKept ? undefined : 'filtered',
    );
  });

  test('on a header or the key skips a value that cannot be read', () => {
    const filter = [
      { from: 'header', path: 'type', in: ['json'] },
      { from: 'key', notIn: ['test'] },
    ];
    const outcome = (type, key) =>
      convert({ filter }, { value: '<a/>', key, headers: [['type', type]] });
    expect([outcome('xml', 'a').skipped, outcome('json', 'test').skipped]).toEqual([
      'filtered',
      'filtered',
    ]);
    expect(outcome('json', 'a').reason).toContain('not JSON');
  });

  test('has its events counted by run, status, verify and doctor, also with the state lost', async () => {
    const world = new HistoryWorld(historyWith({}, { filter: [{ path: 'n', notIn: [2, 3] }] }));
    for (const n of [1, 2, 3]) world.kafka.produce(0, `{"n":${n}}`);
    expect((await world.wake()).loads).toMatchObject([{ rows: 1, filtered: 2 }]);
    await world.transfer();
    world.stateBucket.objects.clear();
    await world.wake();
    expect((await world.ask((it) => it.status())).streams).toMatchObject([
      { rows: 1, filtered: 2 },
    ]);
    expect(await world.ask((it) => it.verify({}))).toMatchObject({ differences: [], filtered: 2 });
    expect(JSON.stringify(await world.ask((it) => it.doctor()))).toContain(
      '2 more are filtered out',
    );
  });
});

test('a version that adds branches to its unions moves no listed, filtered or typed field', async () => {
  const person = { ...avroRecord({ email: 'string', id: 'int' }), name: 'shop.Person' };
  const org = { ...avroRecord({}), name: 'shop.Org' };
  const level = { type: 'enum', name: 'Level', symbols: ['HIGH'] };
  const contacts = { type: 'map', values: 'string' };
  const schema = avroRecord({
    user: ['null', person, org],
    kind: ['string', level],
    account: ['null', 'int', 'long'],
    contacts: [contacts, 'shop.Org'],
  });
  const topic = {
    filter: [{ path: 'kind', in: ['login'] }],
    excludeFields: ['user.email', 'contacts.home'],
    hashFields: ['account'],
    columns: [
      { name: 'id', type: 'INTEGER', path: 'user.id' },
      { name: 'kind' },
      { name: 'work', path: 'contacts.work' },
    ],
  };
  const value = framed(1, schema, {
    user: { 'shop.Person': { email: EMAIL, id: 7 } },
    kind: { string: 'login' },
    account: { int: 8 },
    contacts: { map: { home: EMAIL, work: 'w' } },
  });
  const read = converterFor(topic, { decoders: new SchemaDecoders(registryOf({ 1: schema })) });
  const converted = await read(eventOf({ value }));
  expect(converted.line).not.toContain(EMAIL);
  expect(outcomeOf(converted)).toMatchObject({
    id: '7',
    kind: 'login',
    work: 'w',
    payload: { user: { '@type': 'shop.Person', id: 7 }, account: hash('8') },
  });
});

test('a column whose field is listed later stays empty, with a warning', () => {
  const columns = [{ name: 'id', type: 'INTEGER' }, { name: 'email' }];
  const topic = { columns, hashFields: ['id'], excludeFields: ['email'] };
  const row = convert(topic, { value: { id: 7, email: EMAIL } });
  expect([row.id, row.email, row.payload]).toEqual([undefined, undefined, { id: hash('7') }]);
  expect(configWarnings(checkConfig(historyConfig({}, topic)))).toEqual(
    ['id', 'email'].map((name) => expect.stringContaining(`person_events.${name} stays empty`)),
  );
});

test.each(['01234', '1.10', '1e3', '0x1F'])('the compared value %s needs quotes', (number) => {
  const config = JSON.stringify(historyConfig({}, { filter: [{ path: 'a', in: [7, 'N'] }] }));
  const parse = (text) => parseConfig(Buffer.from(config.replace('"N"', text)), 'firn.yaml');
  expect(() => parse(number)).toThrow(`firn.yaml:1: has ${number}, which YAML reads as`);
  expect(parse(`"${number}"`).history[0].topics[0].filter[0].in).toEqual([7, number]);
});

test('a message that cannot be shaped is withheld, and a replay fetches it from Kafka', async () => {
  const schemas = {};
  const schema = avroRecord({ n: 'int', email: 'string' });
  const world = new HistoryWorld(historyWith(REGISTRY, { excludeFields: ['email'] }));
  world.registry = registryOf(schemas, world.timeline);
  for (const n of [1, 2, 3]) world.kafka.produce(0, framed(5, schema, { n, email: EMAIL }));
  expect((await world.wake()).loads).toMatchObject([{ rows: 0, deadLetters: 3 }]);
  const letters = [...world.archive.files.values()].flatMap(({ text }) => deadLettersIn(text));
  expect(letters.map(({ value, isWithheld }) => [value.length, isWithheld])).toEqual(
    Array(3).fill([0, true]),
  );

  schemas[5] = schema;
  world.kafka.logs[0].earliest = 1;
  expect(await world.ask((it) => it.replay())).toEqual({ replayed: 2, left: 1 });
  expect(await world.ask((it) => it.replay())).toEqual({ replayed: 0, left: 1 });
  await world.transfer();
  expect(world.bigQuery.rows.map((n) => world.bigQuery.rowOf(n).payload)).toEqual([
    { n: 2 },
    { n: 3 },
  ]);
});

test('doctor warns of an entry and of a filter that match nothing', async () => {
  const topic = { excludeFields: ['email', 'user.mail'], filter: [{ path: 'kind', in: ['a'] }] };
  const world = new HistoryWorld(historyWith({}, topic));
  world.kafka.produce(0, `{"timestamp":0,"email":"${EMAIL}"}`);
  const findings = await world.ask((it) => it.doctor());
  expect(findings.map(({ detail }) => detail)).toEqual(
    expect.arrayContaining(['no recent event has kind', 'no recent event has user.mail']),
  );
});

test.each([
  [{ excludeFields: ['items[*].email'] }, 'is JSONPath'],
  [{ excludeFields: ['$.user.email'] }, 'is JSONPath'],
  [{ excludeFields: ['user.email, user.phone'] }, 'list each field by itself'],
  [{ envelope: 'debezium', hashFields: ['after.email'] }, 'write email, which applies to both'],
  [
    { envelope: 'debezium', hashFields: [{ from: 'envelope', path: 'source' }] },
    "the event's time",
  ],
  [{ filter: [{ path: 'a.*', exists: true }] }, 'name one field'],
  [{ excludeFields: ['timestamp'] }, "covers the event's time"],
  [{ hashFields: ['a..b'] }, 'is not a path'],
  [{ hashFields: [{ from: 'header' }] }, "give the field's path or the header's name"],
  [{ filter: [{ path: 'a' }] }, 'one of in, notIn and exists'],
  [{ filter: [{ path: 'a', in: 'login' }] }, 'write the values in brackets'],
  [{ filter: [{ path: 'a', in: [2 ** 60] }] }, 'in quotes if it has over 15 digits'],
])('the topic %j is refused', (topic, remedy) => {
  expect(() => historyWith({}, topic)).toThrow(remedy);
});
