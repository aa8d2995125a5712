import path from 'node:path';
import { Annotations } from 'cdktf';
import { Construct } from 'constructs';
import { checkConfig } from '../model/config/check.ts';
import type { FirnConfig } from '../model/config/schema.ts';
import { configWarnings } from '../model/config/warnings.ts';
import { ga4Properties } from '../model/kinds/ga4/settings.ts';
import { histories } from '../model/kinds/history/settings.ts';
import { snowplowNames, snowplows } from '../model/kinds/snowplow/settings.ts';
import { syncs } from '../model/kinds/sync/settings.ts';
import { FOUNDATION_STACK, stackName } from '../model/names.ts';
import { keepAdministratorsSettings } from './administrators.ts';
import { enforceLock, lockFileOf, readConfig } from './config-files.ts';
import { allowDestroyIfAsked, guardData } from './data-guard.ts';
import { keepForgottenReadable } from './forgotten.ts';
import { Foundation } from './foundation/foundation.ts';
import { Ga4PropertyLoad } from './ga4/property.ts';
import { Ga4Runtime } from './ga4/runtime.ts';
import { HistoryPipeline } from './history/pipeline.ts';
import { HistoryRuntime } from './history/runtime.ts';
import { nameDependenciesById } from './manifest.ts';
import { Alerts } from './shared/alerts.ts';
import { FirnStack, type FirnStackProps } from './shared/firn-stack.ts';
import { SnowplowLoader } from './snowplow/loader.ts';
import { SnowplowRuntime } from './snowplow/runtime.ts';
import { SyncLoad } from './sync/load.ts';
import { SyncRuntime } from './sync/runtime.ts';

export interface FirnProps {
  /** The path of a `firn.yaml`, or the same settings as an object. */
  readonly config: string | FirnConfig;
  /**
   * Lists what holds data, so that no edit can drop it. Commit it.
   * @default named after the config file, or `firn.lock.json` for a config object
   */
  readonly lockFile?: string;
}

/** Adds a deployment's stacks to an app: `foundation`, then one for each pipeline kind in use. */
export class Firn extends Construct {
  readonly foundation: FirnStack;
  readonly #stacks = new Map<string, FirnStack>();
  readonly #shared: FirnStackProps;

  constructor(scope: Construct, id: string, props: FirnProps) {
    super(scope, id);
    const fromFile = typeof props.config === 'string';
    const config = fromFile ? readConfig(props.config) : checkConfig(props.config);
    const lockFile = props.lockFile ?? lockFileOf(fromFile ? props.config : 'firn.yaml');
    const lock = enforceLock(config, lockFile);
    this.#shared = { config, lock, directory: path.dirname(lockFile) };

    this.foundation = this.#stack(FOUNDATION_STACK);
    nameDependenciesById(this.foundation);
    for (const warning of configWarnings(config))
      Annotations.of(this.foundation).addWarning(warning);
    new Foundation(this.foundation, 'foundation', config);
    this.#addGa4();
    this.#addSync();
    this.#addHistory();
    this.#addSnowplow();
    this.#buildFunctionsInTurn();
    // A stack whose pipelines are all forgotten stays, so that a deploy takes down what runs in it.
    for (const { resource } of lock.forgotten) if (resource) this.#stack(resource.stack);
    keepForgottenReadable(this.#stacks, config, lock.forgotten);
    keepAdministratorsSettings(this);
    guardData(this.stacks, lock);
    allowDestroyIfAsked(this, config.name);
  }

  /** In the order of their deployment. */
  get stacks(): FirnStack[] {
    return [...this.#stacks.values()];
  }

  /** A group's stack, such as `ga4-emea`, comes after its kind's, which comes after the foundation. */
  #stack(name: string): FirnStack {
    const known = this.#stacks.get(name);
    if (known) return known;
    const [kind = name] = name.split('-');
    const previous = kind === name ? this.#stacks.get(FOUNDATION_STACK) : this.#stack(kind);
    const stack = new FirnStack(this, name, this.#shared);
    if (previous) stack.addDependency(previous);
    this.#stacks.set(name, stack);
    return stack;
  }

  /** A region's first functions race to make Google's bucket for their sources, and the losers fail. */
  #buildFunctionsInTurn(): void {
    const stacks = ['ga4', 'sync', 'history'].flatMap((name) => this.#stacks.get(name) ?? []);
    for (const [at, stack] of stacks.entries()) stacks[at + 1]?.addDependency(stack);
  }

  /** Each stack has its own, since a channel's name is known only once it is made. */
  #alertsOf(stack: FirnStack): Alerts | undefined {
    const { config } = this.#shared;
    const known = stack.node.tryFindChild('alerts');
    if (known instanceof Alerts) return known;
    return config.alerts && new Alerts(stack, 'alerts', { deployment: config, ...config.alerts });
  }

  #addSync(): void {
    const { config } = this.#shared;
    if (config.sync.length === 0) return;
    const stack = this.#stack('sync');
    const runtime = new SyncRuntime(stack, 'runtime', config);
    const alerts = this.#alertsOf(stack);
    alerts?.onLogsOf('sync');
    alerts?.onFailedWakeUpsOf('sync');
    for (const settings of syncs(config)) {
      new SyncLoad(stack, `sync-${settings.name.toLowerCase()}`, {
        settings,
        runtime,
        alerts,
      });
    }
  }

  #addHistory(): void {
    const { config } = this.#shared;
    if (config.history.length === 0) return;
    const stack = this.#stack('history');
    const runtime = new HistoryRuntime(stack, 'runtime', config);
    const alerts = this.#alertsOf(stack);
    alerts?.onLogsOf('history');
    alerts?.onFailedWakeUpsOf('history');
    for (const settings of histories(config)) {
      new HistoryPipeline(stack, `history-${settings.name}`, { settings, runtime, alerts });
    }
  }

  #addSnowplow(): void {
    const { config } = this.#shared;
    if (config.snowplow.length === 0) return;
    const stack = this.#stack('snowplow');
    const runtime = new SnowplowRuntime(stack, 'runtime', config);
    const alerts = this.#alertsOf(stack);
    const loaders = snowplows(config);
    alerts?.onLogsOf(
      'snowplow',
      loaders.map((settings) => snowplowNames(settings).worker),
    );
    for (const settings of loaders) {
      new SnowplowLoader(stack, `snowplow-${settings.name}`, { settings, runtime, alerts });
    }
  }

  #addGa4(): void {
    const { config } = this.#shared;
    if (config.ga4.length === 0) return;
    const shared = new Ga4Runtime(this.#stack('ga4'), 'runtime', config);
    const sharedAlerts = this.#alertsOf(this.#stack('ga4'));
    sharedAlerts?.onLogsOf('ga4');
    sharedAlerts?.onFailedWakeUpsOf('ga4');
    for (const settings of ga4Properties(config)) {
      const stack = this.#stack(stackName('ga4', settings.stack));
      const runtime = settings.stack ? { ready: [], role: [] } : shared;
      const alerts = this.#alertsOf(stack);
      new Ga4PropertyLoad(stack, `property-${settings.property}`, { settings, runtime, alerts });
    }
  }
}
