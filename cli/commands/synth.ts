import type { ExitStatus, GlobalOptions } from '../options.ts';
import { synthesise } from '../terraform/synthesise.ts';
import { print } from '../text/output.ts';

export default function synth(options: GlobalOptions): ExitStatus {
  const { outdir, stacks } = synthesise(options.config);
  const names = stacks.map(({ name }) => name);
  print(options, { outdir, stacks: names }, () => [
    `wrote the stacks ${names.join(', ')} to ${outdir}`,
  ]);
  return 0;
}
