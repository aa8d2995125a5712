import { UsageError } from '../../model/errors.ts';
import type { HistoryTopic } from '../../model/kinds/history/config.ts';
import { activeTopics, type History } from '../../model/kinds/history/settings.ts';
import type { ReloadOptions } from '../core/capabilities.ts';
import type { Pipeline } from '../core/pipeline.ts';
import { HAS_NO_DATES, notCompared, readStatus } from '../core/reports.ts';
import { topicVolume } from '../topics/volume.ts';
import { historyDoctor } from './doctor.ts';
import type { HistoryPorts } from './ports.ts';
import { replayDeadLetters } from './replay.ts';
import { historyReloadReport, historyStatus } from './reports.ts';
import { serveTurn } from './sharing/serve.ts';
import { printBatches, turnSchema } from './sharing/wire.ts';
import { historyStateStore, openReloads } from './state.ts';
import { compareTable } from './verify.ts';
import { HistoryWorker } from './worker.ts';

export function historyPipeline(settings: History, ports: HistoryPorts): Pipeline {
  const { name, topics } = settings;
  const { clock } = ports;
  const openStore = () => historyStateStore(settings, ports);

  async function reload({ type, from, to, slices, force }: ReloadOptions) {
    if (from || to)
      throw new UsageError(`${name} rebuilds a table whole; leave out --from and --to`);
    const isNamed = ({ topic, table }: HistoryTopic) =>
      type === undefined || topic.toLowerCase() === type || table.toLowerCase() === type;
    const tables = topics
      .filter(isNamed)
      .map(({ table }) => table)
      .filter((table) => slices?.includes(table) ?? true);
    if (tables.length === 0) {
      throw new UsageError(
        `${name} has no table "${type}"; use ${topics.map(({ table }) => table).join(', ')}`,
      );
    }
    const id = ports.newId().slice(0, 8);
    const request = {
      id,
      tables,
      done: [],
      requestedAt: clock.now(),
      drainingSince: null,
      cutoff: null,
      attempt: 1,
      force,
    };
    await openStore().readAndUpdate((state) => {
      if (!state.reloads.some((it) => it.id === id)) state.reloads.push(request);
    });
    return historyReloadReport(request);
  }

  async function cancelReload(id: string) {
    const store = openStore();
    if (!openReloads(await store.read()).some((it) => it.id === id)) return false;
    await store.update((state) => {
      for (const open of openReloads(state).filter((it) => it.id === id)) {
        // Once cancelled, its swap could land after the next transfer, and undo that transfer.
        if (open.cutoff !== null)
          throw new UsageError(
            `reload ${id} is loading ${open.tables[0]}; cancel it once that is done`,
          );
        Object.assign(open, { cancelled: true, finishedAt: clock.now() });
      }
    });
    return true;
  }

  return {
    run: (options) => new HistoryWorker(settings, ports, options).run(),
    takeTurn: async (turn) =>
      printBatches(await serveTurn(settings, ports, turnSchema.parse(turn))),
    status: () =>
      readStatus(openStore(), clock, (state, now) => historyStatus(settings, state, now)),
    reload,
    cancelReload,
    setPaused: (paused) => openStore().setPaused(paused),
    async verify({ repair, from, to }) {
      if (from || to) return notCompared(HAS_NO_DATES);
      const results = [];
      for (const { table } of topics) results.push(await compareTable(ports, table));
      const differences = results.flatMap((it) => it.differences);
      const filtered = results.reduce((sum, it) => sum + it.filtered, 0);
      const slices = differences.filter(({ repairable }) => repairable).map(({ slice }) => slice);
      const request = repair && slices.length > 0 ? await reload({ slices, force: false }) : null;
      return {
        compared: topics.length,
        differences,
        repair: request,
        ...(filtered > 0 && { filtered }),
      };
    },
    volume() {
      const names = activeTopics(settings).map(({ topic }) => topic);
      return topicVolume(ports.topics, names, clock);
    },
    doctor: () => historyDoctor(settings, ports),
    replay: () => replayDeadLetters(settings, ports),
  };
}
