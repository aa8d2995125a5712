import { formatCount } from '../text/output.ts';
import { type Html, html } from './html.ts';
import { CONDITIONS, type Condition, type RankedPipeline } from './ranking.ts';
import { htmlTable } from './table.ts';
import { prose } from './text.ts';

const HEAD = ['pipeline', 'condition', 'why', 'rows', 'last check'];
/** The pipeline's own section has the rest. */
const LISTED_REASONS = 3;

export const badge = (condition: Condition): Html =>
  html`<span class="badge ${condition}">${condition}</span>`;

export const anchorOf = ({ status }: RankedPipeline): string => `${status.kind}-${status.name}`;

function row(pipeline: RankedPipeline): (Html | string)[] {
  const { status, condition, reasons } = pipeline;
  const listed = reasons.slice(0, LISTED_REASONS);
  if (reasons.length > LISTED_REASONS) listed.push(`and ${reasons.length - LISTED_REASONS} more`);
  return [
    html`<a href="#${anchorOf(pipeline)}">${status.name}</a> <small>${status.kind}</small>`,
    badge(condition),
    html`${listed.map((reason) => html`<div class="reason">${prose(reason)}</div>`)}`,
    status.streams.length > 0
      ? formatCount(status.streams.reduce((total, { rows }) => total + rows, 0))
      : '-',
    prose(status.checkedAt ?? '-'),
  ];
}

function verdict(pipelines: readonly RankedPipeline[]): string {
  if (pipelines.length === 0) return 'The config has no pipelines.';
  const needy = pipelines.filter(({ condition }) => ['failing', 'attention'].includes(condition));
  if (needy.length === 0) return 'No pipeline needs a person.';
  const verb = needy.length === 1 ? 'needs' : 'need';
  return `${needy.length} of ${formatCount(pipelines.length, 'pipeline')} ${verb} a person.`;
}

export function overview(pipelines: readonly RankedPipeline[]): Html {
  const totals = CONDITIONS.map((condition) => {
    const { length } = pipelines.filter((pipeline) => pipeline.condition === condition);
    return length > 0 && html`<span class="badge ${condition}">${length} ${condition}</span> `;
  });
  return html`<p class="verdict">${verdict(pipelines)}</p>
<p>${totals}</p>
${htmlTable('overview', HEAD, pipelines.map(row))}`;
}
