import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseConfig } from '../../model/config/yaml.ts';
import { UsageError } from '../../model/errors.ts';
import { readConfig } from '../../stacks/config-files.ts';
import { gitOpsFiles } from '../gitops/files.ts';
import { slugOf, subjectCommand } from '../gitops/repository.ts';
import type { ExitStatus, GlobalOptions } from '../options.ts';
import { STARTER } from '../starter.ts';
import { print } from '../text/output.ts';

const IGNORED = ['node_modules/', 'cdktf.out/', '.firn-demo/', '*.tfstate', '*.tfstate.backup'];

const INSTALLED = 'node_modules/firn/dist/cli/main.js';

/** In a workspace, or run from a clone, Firn is not in this folder's node_modules. */
const cliPath = (): string =>
  existsSync(INSTALLED)
    ? INSTALLED
    : JSON.stringify(path.relative('.', fileURLToPath(new URL('../main.js', import.meta.url))));

const cdktfJson = () => ({
  language: 'typescript',
  app: `node ${cliPath()} synth`,
  projectId: randomUUID(),
  sendCrashReports: 'false',
});

/** Workflows need a remote state, so a starter that comes with them has one. */
const starter = (github: boolean): string =>
  github ? STARTER.replace('# backend', 'backend') : STARTER;

function nextSteps(configFile: string, configIsNew: boolean, github: string | undefined): string[] {
  const steps = [
    configFile !== 'firn.yaml' &&
      `Set FIRN_CONFIG=${configFile}, which firn and cdktf both follow.`,
    github !== undefined &&
      !/@\d/.test(github) &&
      `If \`${subjectCommand(slugOf(github))}\` shows ids, as for a repository made after 2026-07-15, run this again with --github owner@id/name@id --overwrite.`,
    configIsNew
      ? `Put your own names in ${configFile}, then run \`firn synth\`.`
      : 'Run the bootstrap files, then `firn synth`, and commit everything.',
    configIsNew &&
      github !== undefined &&
      "The workflows and the bootstrap hold the starter's names, so then run this again with --overwrite.",
  ];
  return steps.filter((step) => step !== false);
}

export default function init(
  options: GlobalOptions & { github?: string; overwrite?: boolean },
): ExitStatus {
  const { config: configFile, github, overwrite } = options;
  const exists = existsSync(configFile);
  if (overwrite && github === undefined) {
    throw new UsageError('--overwrite is for the workflows and their bootstrap; add --github');
  }
  if (exists && github === undefined) {
    throw new UsageError(`${configFile} exists; edit it, or name a new file with -c`);
  }
  const content = starter(github !== undefined);
  const config = exists ? readConfig(configFile) : parseConfig(Buffer.from(content), configFile);
  const generated = github === undefined ? {} : gitOpsFiles(config, configFile, github);
  const all = Object.entries({
    [configFile]: content,
    'cdktf.json': `${JSON.stringify(cdktfJson(), null, 2)}\n`,
    '.gitignore': `${IGNORED.join('\n')}\n`,
    ...generated,
  });
  const kept = all
    .map(([file]) => file)
    .filter((file) => existsSync(file) && !(overwrite && file in generated));
  const files = all.filter(([file]) => !kept.includes(file));
  for (const [file, content] of files) {
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, content);
  }
  const written = files.map(([file]) => file);
  const differs = (file: string) =>
    file in generated && readFileSync(file, 'utf8') !== generated[file];
  const ignored = readFileSync('.gitignore', 'utf8').split(/\s+/);
  const toIgnore = IGNORED.filter((line) => !ignored.includes(line));
  print(options, { written, kept, outdated: kept.filter(differs) }, () => [
    ...written.map((file) => `wrote ${file}`),
    ...kept.map(
      (file) => `kept ${file}${differs(file) ? ', which differs; --overwrite replaces it' : ''}`,
    ),
    ...(toIgnore.length > 0 ? [`Add to .gitignore: ${toIgnore.join(' ')}`] : []),
    ...nextSteps(configFile, !exists, github),
  ]);
  return 0;
}
