import { Ajv, type AnySchema, type Options, type ValidateFunction } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { isRecord } from '../../../core/json.ts';
import type { RegisteredSchema } from '../../../ports/schema-registry.ts';
import { InvalidEvent } from '../../invalid-event.ts';
import { dateReader, type TimeReader, timestampReader } from '../../times.ts';
import { modernize } from './modernize.ts';

/** Relative names need an address to be resolved against. Nothing is ever fetched from one. */
const ROOT = 'firn://registry/.root';

/** A part of a schema, and the address that its references start from. */
export interface Located {
  readonly schema: unknown;
  readonly base: string;
}

export interface Validator {
  readonly validate: ValidateFunction;
  readonly root: Located;
  /** Whether `date-time` and `date` are checked. Since 2019-09 a format is only a remark. */
  readonly checksTimes: boolean;
  resolve(base: string, uri: string): string;
  find(uri: string): Located | undefined;
}

/** Java allows escapes such as `\-`, which JavaScript refuses in Unicode mode. */
function regExp(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return new RegExp(pattern);
  }
}

const OPTIONS: Options = {
  strict: false,
  strictNumbers: true,
  logger: false,
  // The registry has checked the schema, and ajv lacks the older drafts' own.
  validateSchema: false,
  ownProperties: true,
  code: { regExp: Object.assign(regExp, { code: 'regExp' }) },
};

/** What RFC 3339 allows and BigQuery lacks: the year 0 and leap seconds. */
const BEYOND_BIGQUERY = /^0000-\d\d-\d\d|^\d{4}-\d\d-\d\d[Tt]\d\d:\d\d:60/;

/** As lenient as a column, since many producers never check a format. */
const readableBy = (read: TimeReader) => (text: string) => {
  try {
    return BEYOND_BIGQUERY.test(text) || (/^\d{4}-/.test(text) && read(text) !== '');
  } catch (error) {
    if (error instanceof InvalidEvent) return false;
    throw error;
  }
};

function ajvFor(draft: string) {
  if (draft.includes('2020-12')) return new Ajv2020(OPTIONS);
  if (draft.includes('2019-09')) return new Ajv2019(OPTIONS);
  const plain = { format: undefined, key: 'format' };
  const formats = {
    'date-time': readableBy(timestampReader(plain)),
    date: readableBy(dateReader(plain)),
  };
  return new Ajv({ ...OPTIONS, formats, ignoreKeywordsWithRef: true });
}

/** Allows for the rounding of doubles, in which 19.99 is no multiple of 0.01. */
function isMultiple(divisor: number, value: number): boolean {
  const ratio = value / divisor;
  return Math.abs(ratio - Math.round(ratio)) <= Math.abs(ratio) * 4 * Number.EPSILON;
}

export function validatorOf({ text, references }: RegisteredSchema): Validator {
  const schema: unknown = JSON.parse(text);
  const ajv = ajvFor(String(isRecord(schema) && schema.$schema));
  ajv.removeKeyword('multipleOf');
  ajv.addKeyword({ keyword: 'multipleOf', type: 'number', errors: false, validate: isMultiple });
  // It takes quadratic time, and sees two 64-bit ids that round to one double as the same.
  ajv.removeKeyword('uniqueItems');

  const { resolve } = ajv.opts.uriResolver;
  const addresses = new Map(references.map(({ name }) => [name, resolve(ROOT, name)]));
  const add = (json: unknown, address: string) =>
    ajv.addSchema(modernize(json, addresses) as AnySchema, address);
  for (const { name, text } of references) add(JSON.parse(text), resolve(ROOT, name));
  add(schema, ROOT);

  const validate = ajv.getSchema(ROOT) as ValidateFunction;
  const located = ({ schema, schemaEnv }: ValidateFunction) => ({ schema, base: schemaEnv.baseId });
  return {
    validate,
    root: located(validate),
    checksTimes: 'date' in ajv.formats,
    resolve,
    find(uri) {
      const found = ajv.getSchema(uri);
      return found && located(found);
    },
  };
}
