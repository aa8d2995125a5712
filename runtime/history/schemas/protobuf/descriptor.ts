import protobuf from 'protobufjs';

// Confluent's producers for Python and some other languages register a compiled file, in base64.
// Confluent's registry turns that into text, while others hand it back as it came.

/** The parts of `google.protobuf.FileDescriptorProto` that say how to read a message. */
const DESCRIPTORS = `syntax = "proto2";
  message File {
    optional string package = 2; repeated string imports = 3; repeated Message messages = 4;
    repeated Enum enums = 5; repeated Field extensions = 7; optional FileOptions options = 8;
    optional string syntax = 12;
  }
  message Message {
    optional string name = 1; repeated Field fields = 2; repeated Message messages = 3;
    repeated Enum enums = 4; repeated Field extensions = 6; optional MessageOptions options = 7;
    repeated Named oneofs = 8;
  }
  message Field {
    optional string name = 1; optional string extendee = 2; optional int32 number = 3;
    optional int32 label = 4; optional int32 type = 5; optional string typeName = 6;
    optional FieldOptions options = 8; optional int32 oneof = 9;
  }
  message Enum { optional string name = 1; repeated Named values = 2; }
  message Named { optional string name = 1; optional int32 number = 2; }
  message FileOptions { optional Features features = 50; }
  message MessageOptions { optional bool isMapEntry = 7; }
  message FieldOptions { optional Features features = 21; optional Meta confluent = 1088; }
  message Features { optional int32 presence = 1; optional int32 encoding = 5; }
  message Meta { map<string, string> params = 2; }`;

interface Features {
  readonly presence?: number;
  readonly encoding?: number;
}

interface Named {
  readonly name: string;
  readonly number?: number;
}

interface Field extends Named {
  readonly extendee?: string;
  readonly label?: number;
  readonly type?: number;
  readonly typeName?: string;
  readonly oneof?: number;
  readonly options?: { features?: Features; confluent?: { params?: Record<string, string> } };
}

interface Scope {
  readonly messages: readonly Message[];
  readonly enums: readonly (Named & { readonly values: readonly Named[] })[];
  readonly extensions: readonly Field[];
}

interface Message extends Scope, Named {
  readonly fields: readonly Field[];
  readonly oneofs: readonly Named[];
  readonly options?: { isMapEntry?: boolean };
}

interface File extends Scope {
  readonly package?: string;
  readonly imports: readonly string[];
  readonly syntax?: string;
  readonly options?: { features?: Features };
}

const FILE = protobuf.parse(DESCRIPTORS).root.lookupType('File');

/** By their numbers in a descriptor, from 1. */
const TYPES =
  `double float int64 uint64 int32 fixed64 fixed32 bool string group message bytes uint32
  enum sfixed32 sfixed64 sint32 sint64`.split(/\s+/);
const PRESENCES = ['EXPLICIT', 'IMPLICIT', 'LEGACY_REQUIRED'];
const ENCODINGS = ['LENGTH_PREFIXED', 'DELIMITED'];
const LABEL = { required: 2, repeated: 3 };

function featuresOf({ presence = 0, encoding = 0 }: Features = {}): string[] {
  return Object.entries({
    field_presence: PRESENCES[presence - 1],
    message_encoding: ENCODINGS[encoding - 1],
  }).flatMap(([name, value]) => (value ? `features.${name} = ${value}` : []));
}

function fieldText({ name, number, label, type = 0, typeName, options }: Field): string {
  const settings = featuresOf({
    ...options?.features,
    ...(TYPES[type - 1] === 'group' && { encoding: ENCODINGS.indexOf('DELIMITED') + 1 }),
    ...(label === LABEL.required && { presence: PRESENCES.indexOf('LEGACY_REQUIRED') + 1 }),
  });
  const params = ['precision', 'scale'].flatMap((key) => {
    const value = options?.confluent?.params?.[key];
    return value === undefined ? [] : `{ key: "${key}", value: ${JSON.stringify(value)} }`;
  });
  if (params.length > 0) settings.push(`(confluent.field_meta) = { params: [${params.join()}] }`);
  const repeated = label === LABEL.repeated ? 'repeated ' : '';
  const brackets = settings.length > 0 ? ` [${settings.join()}]` : '';
  return `${repeated}${typeName ?? TYPES[type - 1]} ${name} = ${number}${brackets};`;
}

/** A map stays the list of entries that it is short for, since message indexes count those. */
function messageText(message: Message): string {
  const { name, fields, oneofs, options } = message;
  const members = fields.map((field) => {
    if (field.oneof === undefined) return fieldText(field);
    const choices = fields.filter(({ oneof }) => oneof === field.oneof);
    if (choices[0] !== field) return '';
    return `oneof ${oneofs[field.oneof]?.name} { ${choices.map(fieldText).join(' ')} }`;
  });
  const mapEntry = options?.isMapEntry ? 'option map_entry = true;' : '';
  return `message ${name} { ${mapEntry} ${members.join(' ')} ${scopeText(message)} }`;
}

function scopeText({ messages, enums, extensions }: Scope): string {
  return [
    ...messages.map(messageText),
    ...enums.map(({ name, values }) => {
      const members = values.map((value) => `${value.name} = ${value.number ?? 0};`);
      return `enum ${name} { option allow_alias = true; ${members.join(' ')} }`;
    }),
    ...extensions.map((field) => `extend ${field.extendee} { ${fieldText(field)} }`),
  ].join('\n');
}

/**
 * The text of a `.proto` file, from its text or its descriptor. A descriptor is written in edition
 * 2023, which can say all that the older syntaxes do.
 */
export function protoText(registered: string): string {
  if (!/^[A-Za-z0-9+/]+={0,2}$/.test(registered.trim())) return registered;
  const decoded = FILE.decode(Buffer.from(registered, 'base64'));
  const file = FILE.toObject(decoded, { arrays: true }) as File;
  const features =
    file.syntax === 'proto3'
      ? { presence: PRESENCES.indexOf('IMPLICIT') + 1 }
      : file.options?.features;
  return [
    'edition = "2023";',
    file.package ? `package ${file.package};` : '',
    ...file.imports.map((path) => `import ${JSON.stringify(path)};`),
    ...featuresOf(features).map((feature) => `option ${feature};`),
    scopeText(file),
  ].join('\n');
}
