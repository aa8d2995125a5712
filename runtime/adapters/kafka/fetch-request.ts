import {
  type Connection,
  createAPI,
  FetchIsolationLevels,
  fetchV13,
  type Reader,
} from '@platformatic/kafka';
import { SECOND_MS } from '../../../model/time.ts';
import type { Partition } from '../../ports/topics.ts';
import type { AbortedTransaction } from './committed.ts';

/** Before 3.8, a broker gives up a read from tiered storage when the fetch's own wait is over. */
const FETCH_WAIT_MS = 5 * SECOND_MS;
const FETCH_BYTES = 2 * 1024 ** 2;
const NOTHING = { aborted: [], records: [] };

export interface FetchReply {
  readonly throttledMs: number;
  readonly aborted: readonly AbortedTransaction[];
  /** The record batches, unparsed, in the chunks that the socket gave. */
  readonly records: readonly Buffer[];
}

/** Reads the reply for one partition. Undefined if it holds an error code. */
function readReply(reader: Reader): FetchReply | undefined {
  const throttledMs = reader.readInt32();
  if (reader.readInt16() !== 0) return undefined;
  reader.skip(4); // The session's id.
  // A compact array's length is one more than its items. A throttled reply has none.
  if (reader.readUnsignedVarInt() <= 1) return { throttledMs, ...NOTHING };
  reader.skip(16); // The topic's id.
  if (reader.readUnsignedVarInt() <= 1) return { throttledMs, ...NOTHING };
  reader.skip(4); // The partition's number.
  if (reader.readInt16() !== 0) return undefined;
  reader.skip(3 * 8); // The high watermark, the last stable offset and the earliest.
  const aborted = reader.readArray((it) => ({
    producerId: it.readInt64(),
    firstOffset: it.readInt64(),
  }));
  reader.skip(4); // The preferred replica.
  const length = reader.readUnsignedVarInt() - 1;
  const { buffer, position } = reader;
  const records = length > 0 ? buffer.subarray(position, position + length).buffers : [];
  return { throttledMs, aborted, records };
}

export function parseReply(id: number, key: number, version: number, reader: Reader): FetchReply {
  const reply = readReply(reader);
  if (reply) return reply;
  // The client's parser throws the error that the code stands for.
  reader.reset();
  fetchV13.parseResponse(id, key, version, reader);
  throw new Error('the reply to a fetch has an error code');
}

const api = createAPI<fetchV13.FetchRequest, FetchReply>(
  fetchV13.api.key,
  fetchV13.api.version,
  fetchV13.createRequest,
  parseReply,
);

export function requestFetch(
  connection: Connection,
  { topicId, partition, end }: Partition,
  offset: number,
): Promise<FetchReply> {
  const wanted = {
    partition,
    fetchOffset: BigInt(offset),
    currentLeaderEpoch: -1,
    lastFetchedEpoch: -1,
    partitionMaxBytes: FETCH_BYTES,
  };
  // Wait only if messages are known to exist. The 0 and -1 below ask for no fetch session.
  const [maxWaitMs, minBytes] = offset < end ? [FETCH_WAIT_MS, 1] : [0, 0];
  return api.async(
    connection,
    maxWaitMs,
    minBytes,
    FETCH_BYTES,
    FetchIsolationLevels.READ_COMMITTED,
    0,
    -1,
    [{ topicId, partitions: [wanted] }],
    [],
    '',
  );
}
