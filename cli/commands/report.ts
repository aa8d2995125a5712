import { writeFileSync } from 'node:fs';
import type { ExitStatus, GlobalOptions } from '../options.ts';
import { reportPage } from '../report/page.ts';
import { isUnreadable, readStatuses } from '../statuses.ts';
import { print } from '../text/output.ts';

export default async function report(
  options: GlobalOptions & { out?: string },
  name?: string,
): Promise<ExitStatus> {
  const statuses = await readStatuses(options, name);
  const { out } = options;
  if (out !== undefined) writeFileSync(out, reportPage(statuses));
  print(options, statuses, () => [out === undefined ? reportPage(statuses) : `wrote ${out}`]);
  return statuses.some(isUnreadable) ? 1 : 0;
}
