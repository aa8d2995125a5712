import type { Problem, StreamStatus } from '../../runtime/core/pipeline.ts';
import { formatCount } from '../text/output.ts';
import { reloadLine } from '../text/reload.ts';
import {
  headline,
  leftOutLines,
  STREAM_COLUMNS,
  streamRow,
  unloadedLines,
} from '../text/status.ts';
import { bars, calendar, formatBilled } from './charts.ts';
import { html } from './html.ts';
import { gapsLine } from './missing-days.ts';
import { anchorOf, badge, overview } from './overview.ts';
import { gapsOf, type NamedStatus, type RankedPipeline, worstFirst } from './ranking.ts';
import { STYLE } from './style.ts';
import { htmlTable } from './table.ts';
import { prose } from './text.ts';

const STATES = ['loaded', 'live', 'waiting', 'held', 'failing', 'missing'];
/** The streams share these, since a browser cannot draw years of days for hundreds of them. */
const DAYS_IN_A_PAGE = 20_000;
const MIN_DAYS_OF_A_STREAM = 31;

const problem = ({ state, slice, message, remedy }: Problem) =>
  html`<li class="${state}"><b>${slice ?? 'The pipeline'} is ${state}.</b> ${prose(message)}<br><span class="quiet">${prose(remedy)}</span></li>`;

function streamCharts(status: NamedStatus, stream: StreamStatus, maxDays: number) {
  if (stream.slices.length === 0) return false;
  const slices = stream.slices.slice(-maxDays);
  const gaps = gapsOf(status, stream);
  const omitted = `These are the newest ${formatCount(slices.length)} of ${formatCount(stream.slices.length, 'day')}; \`firn report ${status.name}\` has room for more.`;
  return html`<h3>${stream.name} <small>${stream.sink}</small></h3>
${gaps.length > 0 && html`<p class="gaps">${gapsLine(gaps)}</p>`}
${slices.length < stream.slices.length && html`<p class="quiet">${prose(omitted)}</p>`}
${calendar(slices, gaps)}
<div class="charts">
${bars(slices, { title: 'Rows per day', key: 'rows', format: formatCount })}
${bars(slices, { title: 'Bytes billed per day', key: 'bytesBilled', format: formatBilled })}
</div>`;
}

function section(pipeline: RankedPipeline, maxDays: number) {
  const { status, condition } = pipeline;
  const { name, kind, streams, reloads, problems } = status;
  const unread = streams.flatMap(({ name: stream, behind }) =>
    behind ? [`${stream} is ${formatCount(behind, 'message')} behind its topic`] : [],
  );
  const notes = [
    ...unread,
    ...unloadedLines(streams),
    ...leftOutLines(streams),
    ...reloads.map(reloadLine),
  ];
  const rows = streams.map((stream) => streamRow(stream).map(prose));
  return html`<section id="${anchorOf(pipeline)}">
<h2>${name} <small>${kind}</small> ${badge(condition)}</h2>
${streams.length > 0 && html`<p class="quiet">${prose(headline(status))}</p>`}
<ul class="problems">${problems.map(problem)}</ul>
${htmlTable('streams', STREAM_COLUMNS, rows)}
<ul>${notes.map((line) => html`<li>${prose(line)}</li>`)}</ul>
${streams.map((stream) => streamCharts(status, stream, maxDays))}
</section>`;
}

/** One file, with no script and nothing to fetch. */
export function reportPage(
  statuses: readonly NamedStatus[],
  warnings: readonly string[] = [],
): string {
  const pipelines = worstFirst(statuses);
  const drawn = statuses
    .flatMap(({ streams }) => streams)
    .filter(({ slices }) => slices.length > 0);
  const maxDays = Math.max(MIN_DAYS_OF_A_STREAM, Math.floor(DAYS_IN_A_PAGE / drawn.length));
  const legend = STATES.map(
    (state) => html` <span><span class="day ${state}"></span>${state}</span>`,
  );
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Firn report</title>
<style>${STYLE}</style>
<h1>Firn report</h1>
${overview(pipelines)}
${warnings.map((warning) => html`<p class="warning">${prose(warning)}.</p>`)}
${drawn.length > 0 && html`<p class="legend">Days in the calendars below:${legend}</p>`}
${pipelines.map((pipeline) => section(pipeline, maxDays))}
</html>`.markup;
}
