import { deployerRole } from '../../model/access/deployer.ts';
import type { Config } from '../../model/config/schema.ts';
import { UsageError } from '../../model/errors.ts';
import { googleNames } from '../../model/names.ts';
import { lockFileOf, readLockOf } from '../../stacks/config-files.ts';

const MAX_SUBJECT_CHARACTERS = 127;

export const subjectCommand = (slug: string): string =>
  `gh api repos/${slug.replace(/@\d+/g, '')}/actions/oidc/customization/sub`;

/** Reads a repository as `owner/name`, or as `owner@id/name@id` if its tokens carry the ids. */
export function slugOf(github: string): string {
  const slug = github
    .trim()
    .replace(/^(?:https:\/\/github\.com\/|git@github\.com:|repo:)|\.git$|\/$/g, '');
  if (/^[\w-]+\/[\w.-]+$|^[\w-]+@\d+\/[\w.-]+@\d+$/.test(slug)) return slug;
  throw new UsageError(
    `--github "${github}" is not a repository; write it as owner/name, or with both ids as owner@id/name@id, as \`${subjectCommand('OWNER/NAME')}\` shows`,
  );
}

/** The names that the workflows and their bootstrap must agree on. */
export function repositoryOf(config: Config, configFile: string, github: string) {
  const slug = slugOf(github);
  if (!/^[\w. -][\w./ -]*$/.test(configFile)) {
    throw new UsageError(
      `-c "${configFile}" cannot go into a workflow; use a plain path within the repository`,
    );
  }
  const environment = `firn-${config.name}`;
  const upper = environment.toUpperCase().replaceAll('-', '_');
  const subject = `repo:${slug}:environment:${environment}`;
  if (subject.length > MAX_SUBJECT_CHARACTERS) {
    throw new UsageError(
      `the token's subject ${subject} has ${subject.length} characters, and Google allows ${MAX_SUBJECT_CHARACTERS}; shorten the name of the repository or the deployment`,
    );
  }
  return {
    config,
    configFile,
    environment,
    /** The one identity that both clouds trust: a job of this repository in this environment. */
    subject,
    googleAccount: googleNames(config).account('ci'),
    snowflakeUser: `${upper}_CI`,
    snowflakeRole: deployerRole(config, readLockOf(config, lockFileOf(configFile))),
    providerVariable: `${upper}_IDENTITY_PROVIDER`,
  };
}
export type Repository = ReturnType<typeof repositoryOf>;
