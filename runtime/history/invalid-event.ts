import { stringify } from 'lossless-json';

const SHOWN_CHARACTERS = 60;

/** Why an event is a dead letter. */
export class InvalidEvent extends Error {
  /** The reason for an event that the field lists have not reached, which must not quote it. */
  readonly withoutValues: string;

  constructor(message: string, withoutValues = message) {
    super(message);
    this.withoutValues = withoutValues;
  }
}

/** Prefixes an invalid event's message with the field that it is about. */
export const withField = (field: string, error: unknown): unknown =>
  error instanceof InvalidEvent
    ? new InvalidEvent(`${field}: ${error.message}`, `${field}: ${error.withoutValues}`)
    : error;

export const abbreviate = (value: unknown): string =>
  (stringify(value) ?? '').slice(0, SHOWN_CHARACTERS);
