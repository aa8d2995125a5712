import type { Fault } from '../../runtime/core/errors.ts';
import type { ExitStatus, GlobalOptions } from '../options.ts';
import { forEachPipeline } from '../pipelines.ts';
import { print } from '../text/output.ts';

export const pauseCommand =
  (paused: boolean) =>
  async (options: GlobalOptions, name?: string): Promise<ExitStatus> => {
    const answers = await forEachPipeline<{ paused?: boolean; error?: Fault }>(
      options,
      { name },
      (pipeline) => pipeline.setPaused(paused).then(() => ({ paused })),
      (error) => ({ error }),
    );
    const done = paused ? 'paused' : 'resumed';
    print(options, answers, () =>
      answers.map(({ name, error }) =>
        error ? `${name}: failed: ${error.message}\n  ${error.remedy}` : `${name}: ${done}`,
      ),
    );
    return answers.some(({ error }) => error) ? 1 : 0;
  };

export default pauseCommand(true);
