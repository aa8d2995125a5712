import { type Html, html } from './html.ts';

const DAY = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeZone: 'UTC' });
const MINUTE = new Intl.DateTimeFormat('en-GB', { timeStyle: 'short', timeZone: 'UTC' });

/** Matches no time in quotes or in a path: that is a value, which someone may search for. */
const ISO_TIME = /(?<=^|[\s(])(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z)(?=$|[\s),;.])/;
const CODE = /`([^`]+)`/;

/** Formats a date as 9 Mar 2026. */
export const readableDay = (date: string): string => DAY.format(Date.parse(date));

function time(iso: string): Html {
  const epochMs = Date.parse(iso);
  if (Number.isNaN(epochMs)) return html`${iso}`;
  return html`<time datetime="${iso}">${DAY.format(epochMs)}, ${MINUTE.format(epochMs)} UTC</time>`;
}

// Splitting by a pattern with one group leaves the matches at the odd places.
const withTimes = (text: string): Html =>
  html`${text.split(ISO_TIME).map((part, at) => (at % 2 === 1 ? time(part) : part))}`;

/** A line that was written for the terminal, with its code as code and its times readable. */
export const prose = (text: string): Html =>
  html`${text.split(CODE).map((part, at) => (at % 2 === 1 ? html`<code>${part}</code>` : withTimes(part)))}`;
