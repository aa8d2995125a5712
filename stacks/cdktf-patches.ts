import { TerraformStack } from 'cdktf';

// All that Firn changes in CDKTF. test/stacks/cdktf-patches.test.ts shows the reason for each.

/**
 * cdktf's manifest names a stack by its id and its dependencies by their paths, and cdktf-cli
 * compares the two. They differ for a stack inside a construct, as Firn's are, so the CLI would
 * refuse to deploy and would destroy in no order. This also fixes other stacks that depend on Firn's.
 */
export function nameDependenciesById(anyStack: TerraformStack): void {
  const { synthesizer } = anyStack;
  anyStack.synthesizer = {
    synthesize(session) {
      for (const stack of anyStack.node.root.node.findAll().filter(TerraformStack.isStack)) {
        const dependencies = stack.dependencies.map(({ node }) => node.id);
        Object.assign(session.manifest.forStack(stack), { dependencies });
      }
      synthesizer.synthesize(session);
    },
  };
}

/** Even with `stackTraces` off, every token records a stack trace, which no one reads. */
export function withoutStackTraces<T>(work: () => T): T {
  const { captureStackTrace } = Error;
  Error.captureStackTrace = () => undefined;
  try {
    return work();
  } finally {
    Error.captureStackTrace = captureStackTrace;
  }
}

/** Spares a pass over every resource. Only for an app whose stacks never refer to one another. */
export function skipCrossStackPass(stack: TerraformStack): void {
  stack.prepareStack = () => undefined;
}
