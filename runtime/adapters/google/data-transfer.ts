import { z } from 'zod';
import { TRANSFER_API } from '../../../model/kinds/history/settings.ts';
import { isoTime, MINUTE_MS } from '../../../model/time.ts';
import { FirnError } from '../../core/errors.ts';
import type { TransferStatus, Transfers } from '../../history/ports.ts';
import type { GoogleAccess } from './access.ts';
import { callRest, listRest } from './rest.ts';

const MAX_PAGE_SIZE = 1000;

const configSchema = z.object({
  name: z.string(),
  displayName: z.string(),
  disabled: z.boolean().default(false),
});
const time = z.string().transform(Date.parse);
const runSchema = z.object({
  state: z.string(),
  startTime: time.optional(),
  scheduleTime: time.optional(),
  runTime: time.optional(),
  errorStatus: z.object({ message: z.string().default('no reason given') }).optional(),
});
type Run = z.output<typeof runSchema>;
const startOf = ({ startTime, scheduleTime }: Run): number => startTime ?? scheduleTime ?? 0;

/** Uses REST, because Google's gRPC client would triple the bundle for four calls. */
export class DataTransfer implements Transfers {
  readonly scheduled = true;
  readonly #access: GoogleAccess;
  readonly #location: string;
  readonly #displayName: (table: string) => string;

  constructor(access: GoogleAccess, location: string, displayName: (table: string) => string) {
    this.#access = access;
    this.#location = location.toLowerCase();
    this.#displayName = displayName;
  }

  async #config(table: string) {
    const configs = await listRest(this.#access, {
      service: TRANSFER_API,
      path: `v1/projects/${this.#access.project}/locations/${this.#location}/transferConfigs`,
      params: { dataSourceIds: 'google_cloud_storage' },
      key: 'transferConfigs',
      item: configSchema,
    });
    const wanted = this.#displayName(table);
    const found = configs.filter(({ displayName }) => displayName === wanted);
    const [config, duplicate] = found;
    if (config && !duplicate) return config;
    const remedy = duplicate
      ? 'delete the one that Terraform does not know, and run `firn verify --repair`'
      : 'deploy the history stack';
    throw new FirnError('not-found', `${found.length} transfers are named "${wanted}"`, remedy);
  }

  /** Reads every page, since Google promises no order. Google keeps runs for 90 days. */
  #runs(config: string, states: readonly string[]): Promise<Run[]> {
    return listRest(this.#access, {
      service: TRANSFER_API,
      path: `v1/${config}/runs`,
      params: { states, pageSize: MAX_PAGE_SIZE },
      key: 'transferRuns',
      item: runSchema,
    });
  }

  async status(table: string): Promise<TransferStatus> {
    const { name, disabled } = await this.#config(table);
    // In this order, so that a run which ends between the two requests is not missed by both.
    const active = await this.#runs(name, ['PENDING', 'RUNNING']);
    const runs = [...active, ...(await this.#runs(name, ['SUCCEEDED', 'FAILED']))];
    runs.sort((a, b) => startOf(b) - startOf(a));
    const success = runs.find(({ state }) => state === 'SUCCEEDED');
    const ended = runs.find(({ state }) => state === 'SUCCEEDED' || state === 'FAILED');
    return {
      enabled: !disabled,
      running: runs.some(({ state }) => state === 'PENDING' || state === 'RUNNING'),
      // Google does not say which of a run's two times bounds its files, so the earlier counts.
      succeededAt: success && Math.min(startOf(success), success.runTime ?? Infinity),
      failure:
        ended?.state === 'FAILED'
          ? { at: startOf(ended), message: ended.errorStatus?.message ?? '' }
          : undefined,
    };
  }

  async start(table: string): Promise<void> {
    const { name } = await this.#config(table);
    await callRest(this.#access, {
      service: TRANSFER_API,
      path: `v1/${name}:startManualRuns`,
      // The time must not be in the future by Google's clock.
      body: { requestedRunTime: isoTime(Date.now() - MINUTE_MS) },
      reply: z.unknown(),
    });
  }

  async setEnabled(table: string, enabled: boolean): Promise<void> {
    const { name } = await this.#config(table);
    await callRest(this.#access, {
      service: TRANSFER_API,
      method: 'PATCH',
      path: `v1/${name}`,
      params: { updateMask: 'disabled' },
      body: { disabled: !enabled },
      reply: z.unknown(),
    });
  }
}
