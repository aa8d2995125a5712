import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJson, printJson } from '../../../runtime/history/event-json.ts';
import { LineBuffer } from '../../../runtime/history/lines.ts';

test('no line is cut at the end of a chunk', () => {
  const line = fc
    .tuple(fc.constantFrom('a', 'é', '€', '😀'), fc.nat(9000))
    .map(([character, count]) => character.repeat(count));
  fc.assert(
    fc.property(fc.array(line), (lines) => {
      const buffer = new LineBuffer();
      for (const it of lines) expect(buffer.add(it)).toBe(Buffer.byteLength(it));
      expect(Buffer.concat(buffer.take()).toString()).toBe(lines.join(''));
    }),
    { seed: 1, numRuns: 50 },
  );
});

test('every number is printed as it was written, whichever parser has read it', () => {
  const number = fc.stringMatching(/^-?(0|[1-9]\d{0,17})(\.\d{1,20})?([eE][+-]?\d{1,2})?$/);
  fc.assert(
    fc.property(fc.array(number, { minLength: 1, maxLength: 3 }), (numbers) => {
      for (const json of [numbers[0], `[${numbers}]`, `{"a":[${numbers}],"b":${numbers[0]}}`])
        expect(printJson(parseJson(json, true).event)).toBe(json);
    }),
    { seed: 1, numRuns: 300 },
  );
});
