import type { Config } from '../../config/schema.ts';
import type { EventSettings } from '../../events/config.ts';
import { type Deployment, googleNames } from '../../names.ts';
import type { HistoryConfig, HistoryTopic } from './config.ts';

/** All that the runtime needs to know about one history pipeline. */
export interface History extends Omit<HistoryConfig, 'location'>, EventSettings {
  readonly deployment: Deployment;
  readonly location: string;
}

export const histories = ({ name, google, events, history }: Config): History[] =>
  history.map((entry) => ({
    ...entry,
    deployment: { name, google },
    ...(events && { events }),
    location: entry.location ?? google.location,
  }));

export const activeTopics = ({ topics }: History): HistoryTopic[] =>
  topics.filter(({ retired }) => !retired);

/** The files of one table. No other object may be here: the transfer loads them all. */
export const eventsPrefix = (table: string): string => `events/${table}/`;
export const deadLettersPrefix = (table: string): string => `dead-letters/${table}/`;
/** Rows that the table still keeps, copied from files that have expired. */
export const keptPrefix = (table: string): string => `kept/${table}/`;
/** A reload's copies of files, with today's columns. They last only until it ends. */
export const BACKFILL_FOLDER = 'backfills';
/** Where `archiveRetention` deletes. */
export const EXPIRING_FOLDERS = ['events', 'dead-letters', 'kept'];

export function historyNames({ deployment, name, kafka }: History) {
  const prefix = `firn-${deployment.name}-${name}`;
  const archiveBucket = googleNames(deployment).archiveBucket(name);
  return {
    archiveBucket,
    group: kafka.group ?? prefix,
    stateObject: `history/${name}.json`,
    /** The runtime finds a transfer by this, since its id is known only once it is made. */
    transfer: (table: string) => `${prefix} ${table}`,
    /** Changing one character of this replaces every user's transfer, which doubles their rows. */
    transferPath: (table: string) => `gs://${archiveBucket}/${eventsPrefix(table)}*.jsonl`,
    datasetId: `history_${name}`,
    archiveId: `archive_${name}`,
    tableId: (table: string) => `history_${name}_${table}`,
  };
}

export const TRANSFER_API = 'bigquerydatatransfer';
export const TRANSFER_AGENT_ROLE = 'roles/bigquerydatatransfer.serviceAgent';

export const transferAgent = (projectNumber: string): string =>
  `serviceAccount:service-${projectNumber}@gcp-sa-bigquerydatatransfer.iam.gserviceaccount.com`;

/** The agent appears on the API's first use, which is too late for the deploy that grants to it. */
export const transferAgentCommands = (project: string, projectNumber: string): string[] => [
  `gcloud services enable bigquerydatatransfer.googleapis.com --project=${project}`,
  `gcloud beta services identity create --service=bigquerydatatransfer.googleapis.com --project=${project}`,
  `gcloud projects add-iam-policy-binding ${project} --member="${transferAgent(projectNumber)}" --role=${TRANSFER_AGENT_ROLE} --condition=None >/dev/null`,
];
