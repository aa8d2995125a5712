import { createInterface } from 'node:readline/promises';
import { UsageError } from '../../model/errors.ts';
import type { ExitStatus } from '../options.ts';
import { type PlanOptions, withPlans } from '../terraform/planning.ts';
import { print, printable } from '../text/output.ts';

async function isApproved(): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal
    .question('Type yes to deploy this: ')
    .finally(() => terminal.close());
  return answer.trim().toLowerCase() === 'yes';
}

export default function deploy(
  options: PlanOptions & { autoApprove?: boolean },
  names: readonly string[],
): Promise<ExitStatus> {
  if (!options.autoApprove && !process.stdin.isTTY) {
    throw new UsageError('there is no terminal to ask for approval on; add --auto-approve');
  }
  return withPlans(options, names, async ({ plans, refused, changedStacks, lines }) => {
    (options.json ? console.error : console.log)(printable(lines.join('\n')));
    const approved =
      !refused && (options.autoApprove || changedStacks.length === 0 || (await isApproved()));
    const deployed: string[] = [];
    for (const stack of approved ? changedStacks : []) {
      console.error(`deploying ${stack.name}`);
      await stack.apply();
      deployed.push(stack.name);
    }
    print(options, { plans, deployed }, () => [
      deployed.length > 0 ? `Deployed ${deployed.join(', ')}.` : 'Nothing was deployed.',
    ]);
    return approved ? 0 : 1;
  });
}
