import { z } from 'zod';
import { eventsFileOf, printMetadata } from '../files.ts';
import type { ArchivedBatch, Turn } from '../turn.ts';

// A turn and its result as JSON, between two instances of the function.

const offset = z.int().min(0);
const sourceSchema = z.object({
  topic: z.string(),
  topicId: z.string().regex(/^[\w.-]+$/),
  partition: offset,
  earliest: offset,
  end: offset,
});

export const turnSchema: z.ZodType<Turn> = z.object({
  table: z.string(),
  positions: z.array(z.object({ source: sourceSchema, from: offset, firstSeen: offset })),
  maxFiles: offset,
  deadline: z.number(),
});

const fileSchema = z.object({
  name: z.string(),
  createdAt: z.number(),
  metadata: z.record(z.string(), z.string()),
});

const batchesSchema = z.object({
  batches: z.array(
    z.object({
      source: sourceSchema,
      file: fileSchema.transform(eventsFileOf).optional(),
      pauseMs: z.number().optional(),
      messageTime: z.number().optional(),
    }),
  ),
});

export const printBatches = (batches: readonly ArchivedBatch[]): object => ({
  batches: batches.map(({ file, ...rest }) => ({
    ...rest,
    file: file && { name: file.name, createdAt: file.createdAt, metadata: printMetadata(file) },
  })),
});

export const parseBatches = (json: unknown): ArchivedBatch[] => batchesSchema.parse(json).batches;
