import { type Html, html } from './html.ts';

/** Each cell carries its heading, because a phone shows a row as a list. */
export function htmlTable(
  className: string,
  head: readonly string[],
  rows: readonly (readonly (Html | string)[])[],
): Html | false {
  const row = (cells: readonly (Html | string)[]) =>
    html`<tr>${cells.map((cell, at) => html`<td data-label="${head[at] ?? ''}"><div>${cell}</div></td>`)}</tr>\n`;
  return (
    rows.length > 0 &&
    html`<table class="${className}">
<thead><tr>${head.map((heading) => html`<th scope="col">${heading}</th>`)}</tr></thead>
<tbody>${rows.map(row)}</tbody>
</table>`
  );
}
