import { UsageError } from '../../model/errors.ts';
import { type Ga4Property, ga4Names } from '../../model/kinds/ga4/settings.ts';
import { LOG_LINES } from '../../model/log-lines.ts';
import type { ReloadOptions } from '../core/capabilities.ts';
import type { Pipeline } from '../core/pipeline.ts';
import { readStatus } from '../core/reports.ts';
import { stagedPipeline } from '../staged/pipeline.ts';
import type { StagedRules } from '../staged/rules.ts';
import { splitIntoBatches } from './batches.ts';
import { checkGa4Source } from './check-source.ts';
import { columnNotes } from './columns.ts';
import { ga4Doctor } from './doctor.ts';
import { Exclusion } from './exclusion.ts';
import { extractQuotaLimiter } from './extract-quota.ts';
import { migrateFromConnector } from './migrate.ts';
import type { Ga4Ports } from './ports.ts';
import { reviewExport, snapshotFallback } from './review.ts';
import { parseSlice, reloadCovers } from './slices.ts';
import { ga4Status, statusNotesOf } from './status.ts';
import { exclusionNotes, exclusionProblems } from './unmatched-exclusions.ts';
import { compareSlices } from './verify.ts';
import { ga4Views } from './views.ts';
import { ga4Volume } from './volume.ts';

function rulesOf(settings: Ga4Property, ports: Ga4Ports): StagedRules {
  const { source, viewDialect } = ports;
  const excluded = Exclusion.of(settings.excludeFields);
  return {
    checkSource: (state, scope) => checkGa4Source(settings, ports, state, scope),
    review: (exported) => reviewExport(settings, source, exported),
    async notes({ slice, table, read }, existing) {
      const fields = await source.fields(table, read);
      const columns = columnNotes(parseSlice(slice).type, fields, excluded, existing);
      return [...columns, ...exclusionNotes(settings, fields)];
    },
    views: (notes) => ga4Views(settings, viewDialect, notes),
    statusNotes: (state) => statusNotesOf(settings, state),
    configuredReloads: settings.reloads,
    ...(ports.extractQuota && {
      withinQuota: extractQuotaLimiter(settings, ports, ports.extractQuota),
    }),
    batches: (steps) => splitIntoBatches(steps, ports.clock.now()),
    fallback: snapshotFallback,
    covers: reloadCovers,
  };
}

export function ga4Pipeline(settings: Ga4Property, ports: Ga4Ports): Pipeline {
  const { property, exports } = settings;
  const { clock, log } = ports;
  const names = ga4Names(settings);
  const { openStore, work, request, controls } = stagedPipeline(settings, names, ports);
  const rules = rulesOf(settings, ports);

  async function reload(options: ReloadOptions) {
    if (options.type !== undefined && !exports.some((type) => type === options.type)) {
      throw new UsageError(
        `property ${property} loads no export "${options.type}"; use ${exports.join(', ')}`,
      );
    }
    return request(options);
  }

  return {
    async run(options) {
      const { report, state } = await work(rules, options);
      // Only a finished check shows staleness: between checks the source may have unseen rows.
      const checked = options.trigger === 'schedule' && report.outcome === 'finished';
      if (checked && ga4Status(settings, state, clock.now()).stale) log.error({}, LOG_LINES.stale);
      const unmatched = exclusionProblems(settings, state);
      if (checked)
        for (const problem of unmatched) log.error({ ...problem }, LOG_LINES.sliceFailed);
      return { ...report, problems: [...report.problems, ...unmatched] };
    },
    status: () => readStatus(openStore(), clock, (state, now) => ga4Status(settings, state, now)),
    reload,
    ...controls,
    async verify(options) {
      const { compared, differences } = await compareSlices(settings, ports, options);
      const slices = differences.filter(({ repairable }) => repairable).map(({ slice }) => slice);
      const wantsRepair = options.repair && slices.length > 0;
      const repair = wantsRepair ? await reload({ slices, force: false }) : null;
      return { compared, differences, repair };
    },
    volume: () => ga4Volume(settings, ports.source),
    doctor: () => ga4Doctor(settings, ports),
    migrate: (options) => migrateFromConnector(settings, ports, options),
  };
}
