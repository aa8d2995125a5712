import type { JsonRow } from '../../core/json.ts';
import type { Message } from '../../ports/topics.ts';

export interface KafkaEvent extends Message {
  readonly topic: string;
  readonly partition: number;
  /** Set for a dead letter that has passed the filter and the field lists. Its key and value are JSON. */
  readonly isShaped?: boolean;
  /** Set if such a dead letter was Protobuf, which its JSON does not show. */
  readonly zeroIsUnset?: boolean | undefined;
}

/** A message as data. The key and the headers are read only as far as the config uses them. */
export interface EventParts {
  /** Null for a tombstone. */
  value: JsonRow | null;
  /** The value as one line of JSON that BigQuery loads. */
  payload: string | null;
  key: unknown;
  headers: JsonRow;
  /** Whether the value's format writes a field that was never set as 0 or as empty text. */
  zeroIsUnset?: boolean | undefined;
}
