import { isUtf8 } from 'node:buffer';
import type { ValidateFunction } from 'ajv';
import { parse } from 'lossless-json';
import { hasLoneSurrogate, isTextDeeperThan, jsonOf } from '../../../core/json.ts';
import type { RegisteredSchema } from '../../../ports/schema-registry.ts';
import { printValue } from '../connect-values.ts';
import type { Decoded } from '../fields.ts';
import type { Frame } from '../frame.ts';
import { MAX_DEPTH, Mismatch, tooDeep } from '../mismatch.ts';
import { shapeOfSchema } from './shapes.ts';
import { validatorOf, withoutAddress } from './validator.ts';

function check(validate: ValidateFunction, value: unknown): void {
  try {
    if (validate(value)) return;
  } catch (error) {
    throw error instanceof RangeError
      ? new Mismatch('the schema refers to itself without end')
      : error;
  }
  // Each branch of a union has an error. The branch that got furthest was probably meant.
  const errors = validate.errors?.toSorted((a, b) => a.instancePath.length - b.instancePath.length);
  const { message, schemaPath } = errors?.at(-1) ?? {};
  // The path in the message is left out, because it may hold a map's keys.
  throw new Mismatch(`a value ${message} (${withoutAddress(`${schemaPath}`)})`);
}

export function jsonSchemaDecoder(schema: RegisteredSchema): (frame: Frame) => Decoded {
  const validator = validatorOf(schema);
  const { shape, isMarked, fields } = shapeOfSchema(validator);
  return ({ bytes, start }) => {
    if (!isUtf8(bytes.subarray(start))) throw new Mismatch('it is not UTF-8');
    const text = bytes.toString('utf8', start).trim();
    const value = jsonOf(text);
    if (value === undefined) throw new Mismatch('it is not JSON');
    if (isTextDeeperThan(text, MAX_DEPTH)) throw tooDeep();
    if (hasLoneSurrogate(text)) throw new Mismatch('it has half of a surrogate pair');
    check(validator.validate, value);
    // The message's own text has all its digits. In valid JSON a line break is only white space.
    if (!isMarked) return { json: text.replace(/[\r\n]+/g, ' '), fields };
    const exact = parse(text, null, { onDuplicateKey: ({ newValue }) => newValue });
    return { json: printValue(shape, exact), fields };
  };
}
