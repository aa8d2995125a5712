import { createHash } from 'node:crypto';
import { appendFileSync, rmSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readLines } from '../../../../runtime/adapters/local/files/lines.ts';
import { FolderTopics } from '../../../../runtime/adapters/local/topics/folder-topics.ts';
import { silentLog } from '../../../support/config.ts';
import { Project } from '../../../support/folder.ts';
import { event } from '../../../support/snowplow.ts';

function folderTopic() {
  const project = new Project();
  const warn = vi.fn();
  const topics = new FolderTopics(project.path('topics'), project.path('index'), {
    ...silentLog,
    warn,
  });
  onTestFinished(() => topics.close());
  return {
    project,
    topics,
    warn,
    write: (name, content) => project.write(`topics/t/${name}`, content),
    async read(from = 0) {
      const [partition] = await topics.partitions('t');
      const { messages } = await topics.fetch(partition, from);
      return messages.map(({ offset, value }) => `${offset} ${value}`);
    },
  };
}

test.each([
  ['a\rb\nc\n', ['0 a\rb', '1 c']],
  ['a\rb\r\nc\r\n', ['0 a\rb', '1 c']],
  ['{}\r{}\r', ['0 {}', '1 {}']],
  ['{}\n{"a":1}', ['0 {}', '1 {"a":1}']],
  [event(), [`0 ${event()}`]],
  ['[1]\n{}\n[2]\n', ['0 [1]', '1 {}', '2 [2]']],
])('the messages of file %#', async (content, messages) => {
  const { write, read } = folderTopic();
  write('a', content);
  expect(await read()).toEqual(messages);
});

test.each(['{"id":2}', event(2, { true_tstamp: '2026-03-10 12:00:00.123' })])(
  'half of line %# waits, with a warning in each run',
  async (line) => {
    const { write, read, warn } = folderTopic();
    const file = write('a', `{}\n${line.slice(0, -2)}`);
    expect(await read()).toEqual(['0 {}']);
    expect(await read()).toEqual(['0 {}']);
    expect(warn).toHaveBeenCalledTimes(2);
    appendFileSync(file, `${line.slice(-2)}\n`);
    expect(await read(1)).toEqual([`1 ${line}`]);
  },
);

test.each([
  ['a.gz', gzipSync('{}\n'), 'a.gz is beside a'],
  ['a.zst', 'x', 'a.zst is not lines of text'],
  ['partition=0/b', '{}\n', 'partition=0 is a subfolder'],
  ['b', '[{\n"a":1\n}]', 'b is one JSON array'],
  ['b', '[\n{"a":1},\n{"a":2}\n]\n', 'b is one JSON array'],
])('%s is refused by name', async (name, content, message) => {
  const { write, read } = folderTopic();
  write('a', '{}\n');
  await read();
  write(name, content);
  await expect(read()).rejects.toThrow(message);
});

test.each([
  ['lost', (project) => rmSync(project.path('index'), { recursive: true })],
  ['cut off', (project) => project.write('index/t.json', '{"format":2,"seg')],
  ['misshapen', (project) => project.write('index/t.json', '{"format":2,"segments":[{}]}')],
  ['old', (project) => project.write('index/t.json', '{"format":2,"segments":[]}')],
])('an index that is %s is restored', async (_, damage) => {
  const { project, write, read, warn } = folderTopic();
  const first = write('a', 'a\n');
  await read();
  rmSync(first);
  damage(project);
  write('b', 'b\n');
  expect(await read(1)).toEqual(['1 b']);
  expect(warn).toHaveBeenCalledOnce();
});

test.each([
  ['null', 'is damaged, and there is no good copy'],
  ['{"format":3}', 'has format 3'],
])('the index %s is refused and left alone', async (index, message) => {
  const { project, write, read } = folderTopic();
  write('a', 'a\n');
  project.write('index/t.json', index);
  await expect(read()).rejects.toThrow(message);
  expect(project.read('index/t.json')).toBe(index);
});

test('lines that an index of format 1 cut at a carriage return keep their offsets', async () => {
  const { project, write, read } = folderTopic();
  const digest = createHash('sha1').update('a\nb\n').digest('hex');
  const segment = { file: 'a', skipped: 0, lines: 2, offset: 0, time: 0, digest, stamp: '4 0' };
  project.write('index/t.json', JSON.stringify({ format: 1, segments: [segment] }));
  write('a', 'a\rb\nc\n');
  write('b', 'd\re\n');
  expect(await read()).toEqual(['0 a', '1 b', '2 c', '3 d\re']);
  expect(JSON.parse(project.read('index/t.json')).format).toBe(2);
});

test('a fetch of a file that lost lines fails each time, and skips nothing', async () => {
  const { topics, write } = folderTopic();
  write('a', 'a\nb\n');
  const [partition] = await topics.partitions('t');
  write('a', 'a\n');
  await expect(topics.fetch(partition, 1)).rejects.toThrow('lost lines');
  await expect(topics.fetch(partition, 1)).rejects.toThrow('lost lines');
});

test.each(['\n', ''])('a line past the limit is refused, ended by %j', async (end) => {
  const file = new Project().write('a', `${'x'.repeat(5_000_001)}${end}`);
  await expect(readLines(file).next()).rejects.toThrow('a line of over 5000000 characters');
});

test('a file of records gives keys, headers, bytes and tombstones, however it was saved', async () => {
  const { topics, write } = folderTopic();
  const lines = [
    '{"key":"é","headers":{"h":"x","none":null},"value":{"n":9007199254740993}}',
    '{"key":{"id":1},"value":null}',
    '{"keyBase64":"YQ==","valueBase64":"Yg=="}',
  ];
  write('a.records.jsonl', Buffer.from(`\ufeff${lines.join('\r\n')}`, 'utf16le'));
  const { messages } = await topics.fetch((await topics.partitions('t'))[0], 0);
  const text = (bytes) => bytes && String(bytes);
  expect(messages.map((it) => [it.key, it.value, ...it.headers.flat()].map(text))).toEqual([
    ['é', '{"n":9007199254740993}', 'h', 'x', 'none', null],
    ['{"id":1}', null],
    ['a', 'b'],
  ]);
});

test.each([
  ['{"id":1}', 'Unrecognized key: "id"'],
  ['{"key":"a"}', 'it needs one of value and valueBase64'],
  ['{"valueBase64":"?"}', 'valueBase64: Invalid base64'],
  ['{"value":', 'is not a record'],
])('the record %s is refused by its number, and can be corrected', async (line, why) => {
  const { topics, write } = folderTopic();
  write('a.records.jsonl', `{"value":{}}\n${line}\n`);
  await expect(topics.partitions('t')).rejects.toThrow(/^message 2 of .*a.records.jsonl/);
  await expect(topics.partitions('t')).rejects.toThrow(why);
  write('a.records.jsonl', '{"value":{}}\n{"value":{}}\n');
  expect(await topics.partitions('t')).toMatchObject([{ end: 2 }]);
});
