import { compressionsAlgorithms } from '@platformatic/kafka';
import { FirnError, messageOf } from '../../core/errors.ts';

const { gzip, snappy, lz4, zstd } = compressionsAlgorithms;

const JAVA_SNAPPY_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const JAVA_SNAPPY_HEADER_BYTES = 16;
const LENGTH_BYTES = 4;

/**
 * Java's producers and the broker write a header and then blocks, each after its length. Others
 * write one bare block, which is all that the client can read.
 */
function snappyBlocks(data: Buffer): Buffer[] {
  if (!data.subarray(0, JAVA_SNAPPY_MAGIC.length).equals(JAVA_SNAPPY_MAGIC)) return [data];
  const blocks: Buffer[] = [];
  for (let at = JAVA_SNAPPY_HEADER_BYTES; at < data.length; ) {
    const start = at + LENGTH_BYTES;
    at = start + data.readUInt32BE(at);
    if (at > data.length) throw new Error('a block is cut off');
    blocks.push(data.subarray(start, at));
  }
  return blocks;
}

/** By their numbers in a batch's attributes. */
const CODECS: Readonly<Record<number, { name: string; read(data: Buffer): Buffer[] }>> = {
  1: { name: 'gzip', read: (data) => [gzip.decompressSync(data)] },
  2: { name: 'snappy', read: (data) => snappyBlocks(data).map((it) => snappy.decompressSync(it)) },
  3: { name: 'lz4', read: (data) => [lz4.decompressSync(data)] },
  4: { name: 'zstd', read: (data) => [zstd.decompressSync(data)] },
};

/** The records of one batch, in one or more chunks. */
export function decompressed(records: Buffer[], codecNumber: number): Buffer[] {
  if (codecNumber === 0) return records;
  const codec = CODECS[codecNumber];
  if (!codec) {
    const message = `a record batch has the unknown codec ${codecNumber}`;
    throw new FirnError('refused', message, 'produce with gzip, snappy, lz4 or zstd');
  }
  if (codec.name === 'zstd' && !zstd.available) {
    const message = `a record batch is compressed with zstd, which Node ${process.versions.node} lacks`;
    const remedy = 'run the CLI on Node 24, as the deployed runtime does';
    throw new FirnError('refused', message, remedy);
  }
  try {
    return codec.read(Buffer.concat(records));
  } catch (cause) {
    const message = `a record batch is not valid ${codec.name}: ${messageOf(cause)}`;
    const remedy = "Firn tries again; if Kafka's own consumer can read this offset, report it";
    throw new FirnError('unavailable', message, remedy, { cause });
  }
}
