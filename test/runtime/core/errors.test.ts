import { expect, test } from 'vitest';
import { FirnError, faultOf, messageOf, stackOf } from '../../../runtime/core/errors.ts';

test.each([
  [
    new AggregateError([new Error('ECONNREFUSED ::1'), new Error('timed out')]),
    'ECONNREFUSED ::1; timed out',
  ],
  [new Error('', { cause: new Error('disk full') }), 'disk full'],
  [Object.assign(new Error(), { code: 'ENOSPC' }), 'Error ENOSPC'],
  ['', 'an error with no message'],
])('no message is empty: %s', (error, message) => {
  expect(messageOf(error)).toBe(message);
});

test('a stack has the frames of each cause, and neither it nor a stored fault has their properties', () => {
  const cause = Object.assign(new TypeError('bad'), { config: { token: 'secret' } });
  const error = new FirnError('refused', 'loading failed', 'mend it', { cause });
  expect(stackOf(error)).toMatch(
    /^FirnError: loading failed\n +at .*\nCaused by TypeError: bad\n +at .*errors\.test/s,
  );
  expect(stackOf(error)).not.toContain('secret');
  expect(JSON.stringify(faultOf(error))).toBe('{"message":"loading failed","remedy":"mend it"}');
});
