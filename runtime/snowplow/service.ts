import type { Snowplow } from '../../model/kinds/snowplow/settings.ts';
import { LOG_LINES } from '../../model/log-lines.ts';
import { MINUTE_MS, SECOND_MS, WAKE_MINUTES } from '../../model/time.ts';
import { faultOf } from '../core/errors.ts';
import { Loader } from './loader.ts';
import type { SnowplowPorts } from './ports.ts';

const STANDBY_MS = 5 * SECOND_MS;
/** Longer than a heartbeat whose calls use up their retries. */
const HUNG_AFTER_MS = 20 * MINUTE_MS;

/** The always-on worker: it loads when it has the lease, and else stands by. */
export class LoaderService {
  readonly #settings: Snowplow;
  readonly #ports: SnowplowPorts;
  #heartbeatAt: number;
  #loggedAt = -Infinity;

  constructor(settings: Snowplow, ports: SnowplowPorts) {
    this.#settings = settings;
    this.#ports = ports;
    this.#heartbeatAt = ports.clock.now();
  }

  /** An outage elsewhere does not count as unhealthy, since a restart would not help. */
  get isHealthy(): boolean {
    return this.#ports.clock.now() - this.#heartbeatAt < HUNG_AFTER_MS;
  }

  #heartbeat(): void {
    this.#heartbeatAt = this.#ports.clock.now();
    if (this.#heartbeatAt - this.#loggedAt < WAKE_MINUTES * MINUTE_MS) return;
    this.#loggedAt = this.#heartbeatAt;
    this.#ports.log.info({}, LOG_LINES.wokeUp);
  }

  async serve(stop: AbortSignal): Promise<void> {
    const { clock, log, newId } = this.#ports;
    const owner = newId();
    const service = { stop, onHeartbeat: () => this.#heartbeat() };
    while (!stop.aborted) {
      await new Loader(this.#settings, this.#ports, owner, service)
        .run()
        .catch((error: unknown) => log.error({ ...faultOf(error) }, LOG_LINES.failed));
      this.#heartbeat();
      await clock.sleep(STANDBY_MS, stop);
    }
  }
}
