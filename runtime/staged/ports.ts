import type { Clock } from '../core/clock.ts';
import type { Log } from '../core/log.ts';
import type { Bucket } from '../ports/bucket.ts';
import type { Exporter } from '../ports/source.ts';
import type { View } from '../ports/views.ts';
import type { Landing, Pipe, Warehouse } from './warehouse.ts';

/** Everything outside that a staged load touches. */
export interface StagedPorts {
  readonly source: Exporter;
  readonly stateBucket: Bucket;
  readonly stagingBucket: Bucket;
  readonly landing: Landing;
  /** Absent where files land as they are exported. */
  readonly pipe?: Pipe;
  readonly warehouse: Warehouse;
  /** Makes these views, or brings them up to date. */
  readonly updateViews: (views: readonly View[]) => Promise<void>;
  readonly clock: Clock;
  readonly log: Log;
  readonly newId: () => string;
  /** Zero where something else keeps workers apart. */
  readonly leaseMs: number;
}
