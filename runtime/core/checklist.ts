import { FirnError, faultOf, isKind } from './errors.ts';
import type { BaseState } from './state-parsing.ts';
import type { StateStore } from './state-store.ts';

export interface Finding {
  readonly check: string;
  readonly result: 'ok' | 'warning' | 'failed' | 'skipped';
  readonly detail: string;
  readonly remedy?: string;
}

/** Returns what it found, or throws a fault. Undefined means that the check does not apply. */
export type Check = () => Promise<string | undefined>;

/** Fails the current check unless `condition` is true. */
export function ensure(condition: boolean, message: string, remedy: string): asserts condition {
  if (!condition) throw new FirnError('refused', message, remedy);
}

/** Checks the state object by a write that changes nothing. */
export async function checkStateObject<State extends BaseState>(store: StateStore<State>) {
  await store.readAndUpdate(() => undefined);
  return 'the state object can be read and written';
}

/** Collects the findings of `firn doctor`. One failed check does not end the others. */
export class Checklist {
  readonly findings: Finding[] = [];

  /** Runs a check and records its finding. Returns false if it failed. */
  async check(check: string, run: Check): Promise<boolean> {
    try {
      const detail = await run();
      if (detail === undefined) this.skip(check, 'nothing to try it on');
      else this.findings.push({ check, result: 'ok', detail });
      return true;
    } catch (error) {
      const { message, remedy } = faultOf(error);
      this.findings.push({ check, result: 'failed', detail: message, remedy });
      return false;
    }
  }

  /** For what the caller need not be allowed to see. A denial proves nothing, so it only warns. */
  async checkIfAllowed(check: string, remedy: string, run: Check): Promise<void> {
    const result = run();
    const error = await result.then(
      () => undefined,
      (error: unknown) => error,
    );
    if (isKind(error, 'denied')) this.warn(check, `not checked: ${error.message}`, remedy);
    else await this.check(check, () => result);
  }

  warn(check: string, detail: string, remedy: string): void {
    this.findings.push({ check, result: 'warning', detail, remedy });
  }

  skip(check: string, detail: string): void {
    this.findings.push({ check, result: 'skipped', detail });
  }
}
