import type { ExportType } from './export-types.ts';

// The fields of GA4's export schemas, for judging a path where no table shows it. A field that
// Google adds later need not be added here: the first table that has it shows that it exists.

/** Builds dotted paths from the field names of each record. The record '' is the row itself. */
const pathsOf = (records: Readonly<Record<string, string>>): string[] =>
  Object.entries(records).flatMap(([record, names]) =>
    names.split(/\s+/).map((name) => (record ? `${record}.${name}` : name)),
  );

const EVENT_PATHS = pathsOf({
  '': `event_date event_timestamp event_name event_previous_timestamp event_value_in_usd
    event_bundle_sequence_id event_server_timestamp_offset user_id user_pseudo_id
    user_first_touch_timestamp stream_id platform is_active_user batch_event_index batch_page_id
    batch_ordering_id event_original_occurrence_timestamp`,
  event_params: 'key',
  'event_params.value': 'string_value int_value float_value double_value',
  privacy_info: 'analytics_storage ads_storage uses_transient_token',
  user_properties: 'key',
  'user_properties.value': 'string_value int_value float_value double_value set_timestamp_micros',
  user_ltv: 'revenue currency',
  device: `category mobile_brand_name mobile_model_name mobile_marketing_name mobile_os_hardware_model
    operating_system operating_system_version vendor_id advertising_id language
    is_limited_ad_tracking time_zone_offset_seconds browser browser_version`,
  'device.web_info': 'browser browser_version hostname',
  geo: 'city country continent region sub_continent metro',
  app_info: 'id version install_store firebase_app_id install_source',
  traffic_source: 'name medium source',
  event_dimensions: 'hostname',
  ecommerce: `total_item_quantity purchase_revenue_in_usd purchase_revenue refund_value_in_usd
    refund_value shipping_value_in_usd shipping_value tax_value_in_usd tax_value unique_items
    transaction_id`,
  items: `item_id item_name item_brand item_variant item_category item_category2 item_category3
    item_category4 item_category5 price_in_usd price quantity item_revenue_in_usd item_revenue
    item_refund_in_usd item_refund coupon affiliation location_id item_list_id item_list_name
    item_list_index promotion_id promotion_name creative_name creative_slot`,
  'items.item_params': 'key',
  'items.item_params.value': 'string_value int_value float_value double_value',
  collected_traffic_source: `manual_campaign_id manual_campaign_name manual_source manual_medium manual_term
    manual_content manual_source_platform manual_creative_format manual_marketing_tactic gclid
    dclid srsltid`,
  'session_traffic_source_last_click.manual_campaign': `campaign_id campaign_name source medium term content source_platform creative_format
    marketing_tactic`,
  'session_traffic_source_last_click.google_ads_campaign':
    'customer_id account_name campaign_id campaign_name ad_group_id ad_group_name',
  'session_traffic_source_last_click.cross_channel_campaign': `campaign_id campaign_name source medium source_platform default_channel_group
    primary_channel_group`,
  'session_traffic_source_last_click.sa360_campaign': `campaign_id campaign_name source medium ad_group_id ad_group_name creative_format
    engine_account_name engine_account_type manager_account_name`,
  'session_traffic_source_last_click.cm360_campaign': `campaign_id campaign_name source medium account_id account_name advertiser_id
    advertiser_name creative_id creative_format creative_name creative_type creative_type_id
    creative_version placement_id placement_cost_structure placement_name rendering_id site_id
    site_name`,
  'session_traffic_source_last_click.dv360_campaign': `campaign_id campaign_name source medium advertiser_id advertiser_name creative_id
    creative_format creative_name exchange_id exchange_name insertion_order_id
    insertion_order_name line_item_id line_item_name partner_id partner_name`,
  publisher: 'ad_revenue_in_usd ad_format ad_source_name ad_unit_id',
});

const USER_PATHS = pathsOf({
  '': 'occurrence_date last_updated_date',
  user_info: 'last_active_timestamp_micros user_first_touch_timestamp_micros first_purchase_date',
  device: 'operating_system category mobile_brand_name mobile_model_name unified_screen_name',
  geo: 'city country continent region',
  audiences: 'id name membership_start_timestamp_micros membership_expiry_timestamp_micros npa',
  user_properties: 'key',
  'user_properties.value': 'string_value set_timestamp_micros user_property_name',
  user_ltv: `revenue_in_usd sessions engagement_time_millis purchases engaged_sessions
    session_duration_micros`,
  predictions: 'in_app_purchase_score_7d purchase_score_7d churn_score_7d revenue_28d_in_usd',
  privacy_info: 'is_limited_ad_tracking is_ads_personalization_allowed',
});

const PATHS: Record<ExportType, readonly string[]> = {
  daily: EVENT_PATHS,
  intraday: EVENT_PATHS,
  fresh_daily: EVENT_PATHS,
  users: [...USER_PATHS, 'user_id'],
  pseudonymous_users: [...USER_PATHS, 'pseudo_user_id', 'stream_id'],
};

/** Whether a dotted path names a field or record of the export, or any key of one of its lists. */
export function isKnownField(type: ExportType, dotted: string): boolean {
  const wanted = dotted.toLowerCase();
  const keyBeside = wanted.replace(/\.[^.]+$/, '.key');
  return PATHS[type].some(
    (path) => path === wanted || path === keyBeside || path.startsWith(`${wanted}.`),
  );
}
