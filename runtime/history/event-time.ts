import { timeFieldOf } from '../../model/kinds/history/columns.ts';
import type { HistoryTopic } from '../../model/kinds/history/config.ts';
import { parseJson } from './event-json.ts';
import { abbreviate, InvalidEvent, withField } from './invalid-event.ts';
import type { EventParts } from './messages/event.ts';
import { pathReader } from './paths.ts';
import { fromEpochMs, timestampReader } from './times.ts';
import { unwrapped } from './unions.ts';

/** A number that a double may have rounded. */
const MANY_DIGITS = /[\d.]{17}/;

const mayBeRounded = (value: unknown, json: string): boolean =>
  typeof value === 'number' &&
  (Math.abs(value) > Number.MAX_SAFE_INTEGER || MANY_DIGITS.test(json));

/** Gives a row's `timestamp`: the event's own time, or else the message's. */
export function timestampWriter(settings: HistoryTopic) {
  const { path } = timeFieldOf(settings);
  const findTime = pathReader(path);
  const format = settings.envelope ? 'milliseconds' : settings.timeFormat;
  const readTime = timestampReader({ format, key: 'timeFormat' });

  return ({ value, payload, zeroIsUnset }: EventParts, messageTime: number): string => {
    let eventTime = unwrapped(findTime(value));
    if (payload && mayBeRounded(eventTime, payload))
      eventTime = unwrapped(findTime(parseJson(payload, true).event));
    // Some of Debezium's connectors give a snapshot's rows the time 0.
    if (settings.envelope && String(eventTime) === '0') eventTime = null;
    if (zeroIsUnset && ['0', ''].includes(String(eventTime))) eventTime = null;
    try {
      if (eventTime !== null) return readTime(eventTime);
      if (messageTime >= 0) return fromEpochMs(messageTime);
      throw new InvalidEvent('the message has none either; set timeField');
    } catch (error) {
      throw withField(`no usable time: ${path} is ${abbreviate(eventTime)}`, error);
    }
  };
}
