import { stringify } from 'lossless-json';

const SHOWN_CHARACTERS = 60;

/** Why an event is a dead letter. */
export class InvalidEvent extends Error {}

export const abbreviate = (value: unknown): string =>
  (stringify(value) ?? '').slice(0, SHOWN_CHARACTERS);
