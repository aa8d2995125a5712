import { BigqueryDataTransferConfig } from '@cdktf/provider-google/lib/bigquery-data-transfer-config/index.js';
import { BigqueryDataset } from '@cdktf/provider-google/lib/bigquery-dataset/index.js';
import { BigqueryDatasetAccessA } from '@cdktf/provider-google/lib/bigquery-dataset-access/index.js';
import { BigqueryTable } from '@cdktf/provider-google/lib/bigquery-table/index.js';
import { Sleep } from '@cdktf/provider-time/lib/sleep/index.js';
import { dependable } from 'cdktf';
import { Construct } from 'constructs';
import { keyFor } from '../../model/keys/keys.ts';
import { tableColumns } from '../../model/kinds/history/columns.ts';
import { type History, historyNames } from '../../model/kinds/history/settings.ts';
import { bucketLocationFor } from '../../model/locations.ts';
import { LOG_LINES } from '../../model/log-lines.ts';
import { MINUTE_MS } from '../../model/time.ts';
import { archiveBucket, bucketGrant } from '../shared/buckets.ts';
import type { KindConstructs, PipelineProps } from '../shared/kind.ts';
import { PREVENT_DESTROY, protect } from '../shared/terraform.ts';
import { WakeUp } from '../shared/wake-up.ts';
import { grantBackfillDeletes, grantDeletes } from './delete-grant.ts';
import { HistoryRuntime } from './runtime.ts';

type Props = PipelineProps<History, HistoryRuntime>;

/** One pipeline's archive, dataset, tables and transfers, and its consumer's wake-up. */
class HistoryPipeline extends Construct {
  constructor(scope: Construct, id: string, { settings, runtime, alerts }: Props) {
    super(scope, id);
    const { location, retired } = settings;
    const names = historyNames(settings);

    const bucket = archiveBucket(this, names, bucketLocationFor(location));
    const dataset = new BigqueryDataset(this, 'dataset', { datasetId: settings.dataset, location });
    const { datasetId } = protect(dataset, names.datasetId);

    const consumer = runtime.consumer.email;
    const transfer = runtime.transfer.email;
    const grantOnArchive = (id: string, role: string, serviceAccount: string) =>
      bucketGrant(this, id, { bucket, role, serviceAccount });
    const grants = [
      // Neither role can change or delete a file.
      grantOnArchive('consumer-writes', 'objectCreator', consumer),
      grantOnArchive('consumer-reads', 'objectViewer', consumer),
      grantOnArchive('transfer-reads', 'objectViewer', transfer),
      new BigqueryDatasetAccessA(this, 'consumer', {
        datasetId,
        role: 'WRITER',
        userByEmail: consumer,
      }),
      // Google asks for bigquery.datasets.update, which only an owner has.
      new BigqueryDatasetAccessA(this, 'transfer', {
        datasetId,
        role: 'OWNER',
        userByEmail: transfer,
      }),
    ];
    const granted = new Sleep(this, 'iam-propagation', {
      createDuration: '120s',
      dependsOn: [...grants, ...runtime.ready],
    });

    const kmsKeyName = keyFor(settings.deployment, location);
    const encryptionConfiguration = kmsKeyName === undefined ? undefined : { kmsKeyName };
    const transfers = settings.topics.map((topic) => {
      const table = new BigqueryTable(this, `table-${topic.table}`, {
        datasetId,
        tableId: topic.table,
        schema: JSON.stringify(
          tableColumns(topic).map((column) => ({ ...column, mode: 'NULLABLE' })),
        ),
        timePartitioning: { type: 'MONTH', field: 'timestamp' },
        deletionProtection: true,
        encryptionConfiguration,
        // The runtime then adds every column, and a deploy would drop those that it does not know.
        ...(topic.columnsFromSchema && { lifecycle: { ignoreChanges: ['schema'] } }),
      });
      protect(table, names.tableId(topic.table));
      return new BigqueryDataTransferConfig(this, `transfer-${topic.table}`, {
        displayName: names.transfer(topic.table),
        location,
        dataSourceId: 'google_cloud_storage',
        destinationDatasetId: datasetId,
        schedule: settings.transfer,
        serviceAccountName: transfer,
        encryptionConfiguration,
        params: {
          data_path_template: names.transferPath(topic.table),
          destination_table_name_template: topic.table,
          file_format: 'JSON',
          write_disposition: 'APPEND',
          max_bad_records: '0',
        },
        dependsOn: [table, granted],
        // A reload disables the transfer for a while, which a deploy must not undo. And Google
        // refuses to add a key to a transfer, or to take one away.
        lifecycle: { ...PREVENT_DESTROY, ignoreChanges: ['disabled', 'encryption_configuration'] },
      });
    });
    grantBackfillDeletes(this, bucket, consumer);
    if (retired) return;
    if (settings.archiveRetention) grantDeletes(this, bucket, consumer);

    const everyMinutes = settings.interval / MINUTE_MS;
    const { config } = new WakeUp(this, 'wake-up', {
      kind: 'history',
      settings,
      alerts,
      everyMinutes,
      after: transfers,
    });
    // The consumer acts on its config at once. Older code would pass over a field list that it does
    // not know, and a row must not have a column before its table does.
    config.dependsOn = transfers.map((transfer) => dependable(transfer));
  }
}

export const historyConstructs: KindConstructs<History, HistoryRuntime> = {
  logAlerts: { 'Consumer behind': LOG_LINES.behind, 'Transfer failed': LOG_LINES.transferFailed },
  addRuntime: (stack, config) => new HistoryRuntime(stack, 'runtime', config),
  addPipeline: (stack, id, props) => new HistoryPipeline(stack, id, props),
};
