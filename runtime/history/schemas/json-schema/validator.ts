import { Ajv, type AnySchema, MissingRefError, type Options, type ValidateFunction } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { isRecord } from '../../../core/json.ts';
import type { RegisteredSchema } from '../../../ports/schema-registry.ts';
import { InvalidEvent } from '../../invalid-event.ts';
import { dateReader, type TimeReader, timestampReader } from '../../times.ts';
import { modernize } from './modernize.ts';
import { regExp } from './patterns.ts';

/** Relative names need an address to be resolved against. Nothing is ever fetched from one. */
const FOLDER = 'firn://registry/';
const ROOT = `${FOLDER}.root`;

export const withoutAddress = (text: string): string =>
  text.replaceAll(ROOT, '').replaceAll(FOLDER, '');

/** A part of a schema, and the address that its references start from. */
export interface Located {
  readonly schema: unknown;
  readonly base: string;
}

export interface Validator {
  readonly validate: ValidateFunction;
  readonly root: Located;
  /** Those drafts check `date-time` and `date`, and ignore whatever stands beside a `$ref`. */
  readonly isUpToDraft7: boolean;
  resolve(base: string, uri: string): string;
  find(uri: string): Located | undefined;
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

/** What RFC 3339 allows and BigQuery lacks: the year 0, leap seconds, and a zone that leaves its years. */
const BEYOND_BIGQUERY =
  /^0000-\d\d-\d\d|^\d{4}-\d\d-\d\d[Tt]\d\d:\d\d:60|^(?:0001-01-01|9999-12-31)[Tt][\d:.]+[+-]\d\d:\d\d$/;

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
  if (Number.isSafeInteger(divisor) && Number.isSafeInteger(value)) return value % divisor === 0;
  const ratio = value / divisor;
  return Math.abs(ratio - Math.round(ratio)) <= Math.abs(ratio) * 4 * Number.EPSILON;
}

function compileRoot(ajv: ReturnType<typeof ajvFor>): ValidateFunction {
  try {
    return ajv.getSchema(ROOT) as ValidateFunction;
  } catch (error) {
    if (!(error instanceof MissingRefError)) throw error;
    const missing = withoutAddress(error.missingRef);
    throw new Error(`it refers to ${missing}, which neither it nor its references have`);
  }
}

export function validatorOf({ text, references }: RegisteredSchema): Validator {
  const schema: unknown = JSON.parse(text);
  const ajv = ajvFor(String(isRecord(schema) && schema.$schema));
  ajv.removeKeyword('multipleOf');
  ajv.addKeyword({ keyword: 'multipleOf', type: 'number', errors: false, validate: isMultiple });
  // It takes quadratic time, and sees two 64-bit ids that round to one double as the same.
  ajv.removeKeyword('uniqueItems');
  // ajv refuses draft 4's keyword, but a definition may have that name too.
  ajv.removeKeyword('id');

  const { resolve } = ajv.opts.uriResolver;
  const addresses = new Map(references.map(({ name }) => [name, resolve(ROOT, name)]));
  const isUpToDraft7 = 'date' in ajv.formats;
  const files = { addresses, ids: new Set<string>(), isUpToDraft7 };
  const add = (json: unknown, address: string) =>
    ajv.addSchema(modernize(json, files) as AnySchema, address);
  add(schema, ROOT);
  for (const { name, text } of references) add(JSON.parse(text), resolve(ROOT, name));

  const validate = compileRoot(ajv);
  const located = ({ schema, schemaEnv }: ValidateFunction) => ({ schema, base: schemaEnv.baseId });
  return {
    validate,
    root: located(validate),
    isUpToDraft7,
    resolve,
    find(uri) {
      const found = ajv.getSchema(uri);
      return found && located(found);
    },
  };
}
