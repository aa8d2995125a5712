import type { AnyNestedObject } from 'protobufjs';
import api from 'protobufjs/google/protobuf/api.json' with { type: 'json' };
import descriptor from 'protobufjs/google/protobuf/descriptor.json' with { type: 'json' };
import types from 'protobufjs/google/protobuf/type.json' with { type: 'json' };

/** Numbers members from `first`, in the order given. */
const numbered = (members: string, first: number): string =>
  members
    .split(/,\s+/)
    .map((member, at) => `${member} = ${first + at};`)
    .join(' ');

const message = (name: string, fields: string, more = ''): string =>
  `message ${name} { ${fields && numbered(fields, 1)} ${more} }`;
const oneof = (fields: string, first: number): string =>
  `oneof kind { ${numbered(fields, first)} }`;
const enumeration = (name: string, values: string): string =>
  `enum ${name} { ${numbered(values, 0)} }`;
const needs = (file: string): string => `import "google/protobuf/${file}.proto";`;

const WRAPPED = 'Double Float Int64 UInt64 Int32 UInt32 Bool String Bytes'.split(' ');
const DAY = 'int32 year, int32 month, int32 day';
const TIME = 'int32 hours, int32 minutes, int32 seconds, int32 nanos';

/** A file's folder is its package. */
const FILES: Readonly<Record<string, string>> = {
  'google/protobuf/any': message('Any', 'string type_url, bytes value'),
  'google/protobuf/duration': message('Duration', 'int64 seconds, int32 nanos'),
  'google/protobuf/empty': message('Empty', ''),
  'google/protobuf/field_mask': message('FieldMask', 'repeated string paths'),
  'google/protobuf/source_context': message('SourceContext', 'string file_name'),
  'google/protobuf/struct': [
    message('Struct', 'map<string,Value> fields'),
    message('ListValue', 'repeated Value values'),
    enumeration('NullValue', 'NULL_VALUE'),
    `message Value { ${oneof(
      `NullValue null_value, double number_value, string string_value, bool bool_value,
      Struct struct_value, ListValue list_value`,
      1,
    )} }`,
  ].join(' '),
  'google/protobuf/timestamp': message('Timestamp', 'int64 seconds, int32 nanos'),
  'google/protobuf/wrappers': WRAPPED.map((name) =>
    message(`${name}Value`, `${name.toLowerCase()} value`),
  ).join(' '),
  'google/type/calendar_period': enumeration(
    'CalendarPeriod',
    'CALENDAR_PERIOD_UNSPECIFIED, DAY, WEEK, FORTNIGHT, MONTH, QUARTER, HALF, YEAR',
  ),
  'google/type/color':
    needs('wrappers') +
    message('Color', 'float red, float green, float blue, google.protobuf.FloatValue alpha'),
  'google/type/date': message('Date', DAY),
  'google/type/datetime': [
    needs('duration'),
    message('TimeZone', 'string id, string version'),
    message(
      'DateTime',
      `${DAY}, ${TIME}`,
      oneof('google.protobuf.Duration utc_offset, TimeZone time_zone', 8),
    ),
  ].join(' '),
  'google/type/dayofweek': enumeration(
    'DayOfWeek',
    'DAY_OF_WEEK_UNSPECIFIED, MONDAY, TUESDAY, WEDNESDAY, THURSDAY, FRIDAY, SATURDAY, SUNDAY',
  ),
  'google/type/decimal': message('Decimal', 'string value'),
  'google/type/expr': message(
    'Expr',
    'string expression, string title, string description, string location',
  ),
  'google/type/fraction': message('Fraction', 'int64 numerator, int64 denominator'),
  'google/type/interval':
    needs('timestamp') +
    message('Interval', 'google.protobuf.Timestamp start_time, google.protobuf.Timestamp end_time'),
  'google/type/latlng': message('LatLng', 'double latitude, double longitude'),
  'google/type/localized_text': message('LocalizedText', 'string text, string language_code'),
  'google/type/money': message('Money', 'string currency_code, int64 units, int32 nanos'),
  'google/type/month': enumeration(
    'Month',
    `MONTH_UNSPECIFIED, JANUARY, FEBRUARY, MARCH, APRIL, MAY, JUNE, JULY, AUGUST, SEPTEMBER,
    OCTOBER, NOVEMBER, DECEMBER`,
  ),
  'google/type/phone_number': `message PhoneNumber {
    ${message('ShortCode', 'string region_code, string number')}
    ${oneof('string e164_number, ShortCode short_code', 1)} string extension = 3; }`,
  'google/type/postal_address': message(
    'PostalAddress',
    `int32 revision, string region_code, string language_code, string postal_code,
    string sorting_code, string administrative_area, string locality, string sublocality,
    repeated string address_lines, repeated string recipients, string organization`,
  ),
  'google/type/quaternion': message('Quaternion', 'double x, double y, double z, double w'),
  'google/type/timeofday': message('TimeOfDay', TIME),
  'confluent/type/decimal': message('Decimal', 'bytes value, uint32 precision, int32 scale'),
  'confluent/type/variant': message('Variant', 'bytes metadata, bytes value'),
};

/**
 * The text of an import that Confluent's producers do not list as a reference. Files that only
 * declare options, such as `confluent/meta.proto`, are not needed to read a message.
 */
export function unlistedImport(path: string): string | undefined {
  const [, folder, file] = /^(.+)\/(\w+)\.proto$/.exec(path) ?? [];
  const body = FILES[`${folder}/${file}`];
  return body && `syntax = "proto3"; package ${folder?.replace('/', '.')}; ${body}`;
}

/** The long files of `google.protobuf`, which protobufjs ships. Files of options use their types. */
export const COMPILED_IMPORTS = new Map<string, Record<string, AnyNestedObject>>(
  Object.entries({ api, descriptor, type: types }).map(([file, json]) => [
    `google/protobuf/${file}.proto`,
    json.nested.google.nested.protobuf.nested,
  ]),
);
