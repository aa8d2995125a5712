import { type Snowplow, topicOf } from '../../model/kinds/snowplow/settings.ts';
import { notOffered, type Pipeline } from '../core/pipeline.ts';
import { notCompared, readStatus } from '../core/reports.ts';
import { topicVolume } from '../topics/volume.ts';
import { doctor } from './doctor.ts';
import { Loader } from './loader.ts';
import { migrate } from './migrate.ts';
import type { SnowplowPorts } from './ports.ts';
import { openState } from './state.ts';
import { statusOf } from './status.ts';

export function snowplowPipeline(settings: Snowplow, ports: SnowplowPorts): Pipeline {
  const { name } = settings;
  const store = () => openState(settings, ports);
  return {
    kind: 'snowplow',
    name,
    run: () => new Loader(settings, ports, ports.newId()).run(),
    status: () => readStatus(store(), ports.clock, (state, now) => statusOf(settings, state, now)),
    reload: notOffered(`${name} reads each event once; to load some again, send them to its topic`),
    cancelReload: async () => false,
    setPaused: (paused) => store().setPaused(paused),
    verify: async () => notCompared('a row of Snowplow does not say which message it was'),
    volume: async () =>
      'topics' in ports.source
        ? topicVolume(ports.source.topics, [topicOf(settings)], ports.clock)
        : undefined,
    doctor: () => doctor(settings, ports),
    replay: notOffered(`${name} has bad rows, not dead letters; see "Bad rows" in docs/runbook.md`),
    migrate: (options) => migrate(settings, ports, options),
  };
}
