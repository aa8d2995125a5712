import { existsSync, readdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { AnnotationMetadataEntryType, App } from 'cdktf';
import { skipCrossStackPass, withoutStackTraces } from '../../stacks/cdktf-patches.ts';
import { Firn } from '../../stacks/index.ts';
import { warn } from '../text/output.ts';

/** All of the app is Firn's here, so it can do without two things that take half of cdktf's time. */
function synthApp(config: string) {
  const app = new App({ stackTraces: false });
  const firn = new Firn(app, 'firn', { config });
  for (const stack of firn.stacks) skipCrossStackPass(stack);
  app.synth();
  return { outdir: app.outdir, firn };
}

export interface SynthesisedStack {
  readonly name: string;
  readonly folder: string;
}

/** Writes a config's stacks, and returns them in the order of their deployment. */
export function synthesise(config: string): { outdir: string; stacks: SynthesisedStack[] } {
  const { outdir, firn } = withoutStackTraces(() => synthApp(config));
  const names = firn.stacks.map(({ node }) => node.id);
  // A stack of another config must not be left where someone could apply it.
  const folder = path.join(outdir, 'stacks');
  for (const stale of readdirSync(folder).filter((name) => !names.includes(name))) {
    if (existsSync(path.join(folder, stale, 'cdk.tf.json'))) {
      rmSync(path.join(folder, stale), { recursive: true });
    }
  }
  const { metadata } = firn.foundation.node;
  warn(
    metadata
      .filter(({ type }) => type === AnnotationMetadataEntryType.WARN)
      .map(({ data }) => data),
  );
  return { outdir, stacks: names.map((name) => ({ name, folder: path.join(folder, name) })) };
}
