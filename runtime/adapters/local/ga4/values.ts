import { isLosslessNumber, isNumber, LosslessNumber } from 'lossless-json';
import { sliceOfTable } from '../../../../model/kinds/ga4/export-types.ts';
import { isRecord, type JsonRow } from '../../../core/json.ts';
import { type FieldPaths, shownValue } from '../files/json-rows.ts';
import { nonFinite } from '../files/json-text.ts';
import { booleanOf, decimalOf, floatOf } from '../files/spellings.ts';
import { ga4IntegerFields } from './integer-fields.ts';

const EVENT_FLOATS = [
  'event_value_in_usd',
  'user_ltv.revenue',
  'publisher.ad_revenue_in_usd',
  ...['event_params', 'user_properties', 'items.item_params'].flatMap((list) => [
    `${list}.value.float_value`,
    `${list}.value.double_value`,
  ]),
  ...[
    'ecommerce.purchase_revenue',
    'ecommerce.refund_value',
    'ecommerce.shipping_value',
    'ecommerce.tax_value',
    'items.price',
    'items.item_revenue',
    'items.item_refund',
  ].flatMap((amount) => [amount, `${amount}_in_usd`]),
];

const USER_FLOATS = [
  'user_ltv.revenue_in_usd',
  'predictions.in_app_purchase_score_7d',
  'predictions.purchase_score_7d',
  'predictions.churn_score_7d',
  'predictions.revenue_28d_in_usd',
];

interface ValueType {
  readonly name: string;
  /** Undefined if the text is not of this type. */
  read(text: string): unknown;
}

const INTEGER: ValueType = {
  name: 'an integer',
  read(text) {
    const digits = decimalOf(text, 38, 0);
    return digits && new LosslessNumber(digits);
  },
};

const FLOAT: ValueType = {
  name: 'a float',
  read(text) {
    const number = floatOf(text);
    return number && (isNumber(number) ? new LosslessNumber(number) : nonFinite(number));
  },
};

const BOOLEAN: ValueType = {
  name: 'a boolean',
  read(text) {
    const word = booleanOf(text);
    return word && word === 'true';
  },
};

function restore(value: unknown, type: ValueType, keys: readonly string[], depth = 0): unknown {
  if (Array.isArray(value)) return value.map((element) => restore(element, type, keys, depth));
  const key = keys[depth];
  if (key !== undefined) {
    if (isRecord(value) && key in value) value[key] = restore(value[key], type, keys, depth + 1);
    return value;
  }
  // With an exponent, an integer would make its column in the view a float.
  if (type === INTEGER && isLosslessNumber(value) && /[.e]/i.test(value.value)) {
    return type.read(value.value) ?? value;
  }
  if (typeof value !== 'string') return value;
  const read = type.read(value);
  if (read !== undefined) return read;
  throw new Error(`${keys.join('.')} is ${shownValue(value)}, not ${type.name}`);
}

/**
 * Gives a JSONL row of a GA4 table the types that Parquet would: BigQuery's extracts quote
 * integers, and its console floats and booleans too.
 */
export function ga4TypeRestorer(table: string): (row: JsonRow) => void {
  const ofUsers = sliceOfTable(table)?.type.endsWith('users');
  const typed = (type: ValueType, paths: FieldPaths) =>
    paths.map((path) => ({ type, keys: path.split('.') }));
  const fields = [
    ...typed(INTEGER, ga4IntegerFields(table)),
    ...typed(FLOAT, ofUsers ? USER_FLOATS : EVENT_FLOATS),
    ...typed(BOOLEAN, [ofUsers ? 'audiences.npa' : 'is_active_user']),
  ];
  return (row) => {
    for (const { type, keys } of fields) restore(row, type, keys);
  };
}
