import { type Snowplow, topicOf } from '../../model/kinds/snowplow/settings.ts';
import { notOffered, type Pipeline } from '../core/pipeline.ts';
import { notCompared, readStatus } from '../core/reports.ts';
import { topicVolume } from '../topics/volume.ts';
import { snowplowDoctor } from './doctor.ts';
import { Loader } from './loader.ts';
import { migrateFromRdbLoader } from './migrate.ts';
import type { SnowplowPorts } from './ports.ts';
import { snowplowStateStore } from './state.ts';
import { snowplowStatus } from './status.ts';

export function snowplowPipeline(settings: Snowplow, ports: SnowplowPorts): Pipeline {
  const { name } = settings;
  const store = () => snowplowStateStore(settings, ports);
  return {
    kind: 'snowplow',
    name,
    run: () => new Loader(settings, ports, ports.newId()).run(),
    status: () =>
      readStatus(store(), ports.clock, (state, now) => snowplowStatus(settings, state, now)),
    reload: notOffered(`${name} reads each event once; to load some again, send them to its topic`),
    cancelReload: async () => false,
    setPaused: (paused) => store().setPaused(paused),
    verify: async () => notCompared('a row of Snowplow does not say which message it was'),
    volume: async () =>
      'topics' in ports.source
        ? topicVolume(ports.source.topics, [topicOf(settings)], ports.clock)
        : undefined,
    doctor: () => snowplowDoctor(settings, ports),
    replay: notOffered(`${name} has bad rows, not dead letters; see "Bad rows" in docs/runbook.md`),
    migrate: (options) => migrateFromRdbLoader(settings, ports, options),
  };
}
