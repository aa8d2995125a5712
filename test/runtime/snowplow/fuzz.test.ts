import fc from 'fast-check';
import { LosslessNumber, parse, stringify } from 'lossless-json';
import { expect, test } from 'vitest';
import { EVENT_FIELDS } from '../../../model/kinds/snowplow/fields.ts';
import { contexts, described, event, payload, transformed } from '../../support/snowplow.ts';

const RUNS = { seed: 7, numRuns: 1500 };

const number = fc
  .stringMatching(/^-?(0|[1-9]\d{0,25})(\.\d{0,24}[1-9])?([eE][+-]?\d{1,3})?$/)
  .map((it) => new LosslessNumber(it));
const text = fc.oneof(fc.string({ unit: 'grapheme' }), fc.stringMatching(/^["\\:,[\d.e]{0,24}$/));
const { value, object } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.constant(null),
    fc.boolean(),
    number,
    text,
    fc.array(tie('value'), { maxLength: 3 }),
    tie('object'),
  ),
  object: fc.dictionary(
    text.filter((key) => key !== '__proto__'),
    tie('value'),
    { maxKeys: 4, noNullPrototype: true },
  ),
}));

const item = fc
  .tuple(fc.constantFrom('a/b/1-0-0', 'a/B/2-0-0', 'a/b/x', '"/b/1-0-0'), value)
  .map(([schema, data]) => described(schema, stringify(data)));
const field = fc.oneof(
  text,
  number.map(String),
  item.map(payload),
  fc.array(item, { maxLength: 3 }).map((all) => contexts(...all)),
);
const name = fc.oneof(
  fc.constantFrom(...EVENT_FIELDS.map((it) => it.name)),
  fc.constantFrom('contexts', 'unstruct_event', 'tr_total'),
);
const tsv = fc
  .dictionary(name, field, { maxKeys: 3 })
  .map((fields) => Buffer.from(event(1, fields)));
const damaged = fc
  .tuple(tsv, fc.nat(), fc.nat(3), fc.uint8Array({ maxLength: 3 }))
  .map(([bytes, at, cut, put]) =>
    Buffer.concat([
      bytes.subarray(0, at % bytes.length),
      put,
      bytes.subarray((at % bytes.length) + cut),
    ]),
  );

test('whatever comes, each message is one row or one bad row, and both are JSON', () => {
  const seen = { rows: 0, bad: 0 };
  fc.assert(
    fc.property(fc.array(fc.oneof(tsv, damaged, fc.uint8Array()), { maxLength: 6 }), (messages) => {
      const { rows, count, bad, newColumns } = transformed(messages);
      expect([rows.length, rows.length + bad.length]).toEqual([count, messages.length]);
      for (const column of newColumns) expect(column).toMatch(/^[a-z\d_]+$/);
      seen.rows += rows.length;
      seen.bad += bad.length;
    }),
    RUNS,
  );
  expect(Math.min(seen.rows, seen.bad)).toBeGreaterThan(500);
});

/** A decimal's digits and its power of ten, however it is written. */
function exactly(literal) {
  const [, sign, whole, fraction = '', exponent = 0] = /^(-?)(\d+)(?:\.(\d+))?(?:e(.+))?$/i.exec(
    literal,
  );
  const digits = (whole + fraction).replace(/^0+/, '');
  const significant = digits.replace(/0+$/, '');
  return significant
    ? [sign, significant, exponent - fraction.length + digits.length - significant.length].join()
    : '0';
}

const withoutNulls = (it) =>
  Array.isArray(it)
    ? it.map(withoutNulls)
    : it && typeof it === 'object'
      ? Object.fromEntries(
          Object.entries(it).flatMap(([key, inner]) =>
            inner === null ? [] : [[key, withoutNulls(inner)]],
          ),
        )
      : it;

test('a payload arrives as a parser that keeps digits reads it, but for null fields', () => {
  fc.assert(
    fc.property(object, (data) => {
      const json = stringify(data);
      const { text } = transformed([
        event(1, { unstruct_event: payload(described('a/b/1-0-0', json)) }),
      ]);
      expect(parse(text, null, exactly).unstruct_event_a_b_1).toEqual(
        withoutNulls(parse(json, null, exactly)),
      );
    }),
    RUNS,
  );
});
