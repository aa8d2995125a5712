import { UsageError } from '../../model/errors.ts';
import type { Finding } from '../../runtime/core/checklist.ts';
import type { ExitStatus, GlobalOptions } from '../options.ts';
import { forEachPipeline } from '../pipelines.ts';
import { print } from '../text/output.ts';

const describe = ({ check, result, detail, remedy }: Finding): string[] => [
  `  ${result.padEnd(7)} ${check}: ${detail}`,
  ...(remedy ? [`          fix: ${remedy}`] : []),
];

async function beforeDeploy({ config, local }: GlobalOptions, name: string | undefined) {
  if (local !== undefined || name !== undefined) {
    throw new UsageError(
      '--before-deploy checks the whole deployment in the cloud; leave out the name and --local',
    );
  }
  const { findingsBeforeDeploy } = await import('../before-deploy.ts');
  return [{ name: 'before the deploy', findings: await findingsBeforeDeploy(config) }];
}

export default async function doctor(
  options: GlobalOptions & { beforeDeploy?: boolean },
  name?: string,
): Promise<ExitStatus> {
  const results = options.beforeDeploy
    ? await beforeDeploy(options, name)
    : await forEachPipeline(
        options,
        { name },
        async (it) => ({ findings: await it.doctor() }),
        ({ message, remedy }) => ({
          findings: [{ check: 'pipeline', result: 'failed' as const, detail: message, remedy }],
        }),
      );
  print(options, results, () =>
    results.flatMap((it) => [`${it.name}:`, ...it.findings.flatMap(describe)]),
  );
  return results.some(({ findings }) => findings.some(({ result }) => result === 'failed')) ? 1 : 0;
}
