import { sliceOfTable } from '../../../../model/kinds/ga4/export-types.ts';
import type { FieldPaths } from '../files/json-rows.ts';

const EVENTS = [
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

const USERS = [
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

/** The INTEGER fields of a GA4 table, which a JSONL file has no schema to name. */
export const ga4IntegerFields = (table: string): FieldPaths =>
  sliceOfTable(table)?.type.endsWith('users') ? USERS : EVENTS;
