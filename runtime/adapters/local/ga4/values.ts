import { isLosslessNumber, isNumber, LosslessNumber } from 'lossless-json';
import { sliceOfTable } from '../../../../model/kinds/ga4/export-types.ts';
import { isRecord, type JsonRow } from '../../../core/json.ts';
import { shownValue } from '../files/json-rows.ts';
import { nonFinite } from '../files/json-text.ts';
import { booleanOf, decimalOf, floatOf } from '../files/spellings.ts';

/** Dotted paths. An array on the way stands for each of its elements. */
type FieldPaths = readonly string[];

const EVENT_INTEGERS = [
  'event_timestamp',
  'event_previous_timestamp',
  'event_bundle_sequence_id',
  'event_server_timestamp_offset',
  'event_original_occurrence_timestamp',
  'event_params.value.int_value',
  'user_first_touch_timestamp',
  'user_properties.value.int_value',
  'user_properties.value.set_timestamp_micros',
  'batch_event_index',
  'batch_page_id',
  'batch_ordering_id',
  'device.time_zone_offset_seconds',
  'ecommerce.total_item_quantity',
  'ecommerce.unique_items',
  'items.quantity',
  'items.item_params.value.int_value',
];

const USER_INTEGERS = [
  'user_info.last_active_timestamp_micros',
  'user_info.user_first_touch_timestamp_micros',
  'audiences.id',
  'audiences.membership_start_timestamp_micros',
  'audiences.membership_expiry_timestamp_micros',
  'user_properties.value.set_timestamp_micros',
  'user_ltv.sessions',
  'user_ltv.engagement_time_millis',
  'user_ltv.purchases',
  'user_ltv.engaged_sessions',
  'user_ltv.session_duration_micros',
];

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

const isUserTable = (table: string) => sliceOfTable(table)?.type.endsWith('users');

/** The INTEGER fields of a GA4 table. A JSONL file has no schema that would name them. */
export const ga4IntegerFields = (table: string): FieldPaths =>
  isUserTable(table) ? USER_INTEGERS : EVENT_INTEGERS;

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
  const typed = (type: ValueType, paths: FieldPaths) =>
    paths.map((path) => ({ type, keys: path.split('.') }));
  const fields = [
    ...typed(INTEGER, ga4IntegerFields(table)),
    ...typed(FLOAT, isUserTable(table) ? USER_FLOATS : EVENT_FLOATS),
    ...typed(BOOLEAN, [isUserTable(table) ? 'audiences.npa' : 'is_active_user']),
  ];
  return (row) => {
    for (const { type, keys } of fields) restore(row, type, keys);
  };
}
