// The four formats of a `.snappy` file: snappy's framing format, snappy-java's, Hadoop's, or one raw block.
import { MarquetryError } from '../job/error.js'
import type { CompressedInput, Steps } from './decoder.js'
import { SNAPPY_FRAMING_MAGIC, SNAPPY_JAVA_MAGIC } from './detection.js'
import { createCorruptDataError, createTruncationError } from './errors.js'
import { decodeHadoopBlocks, decodeSizedChunk, getMaxCompressedSize } from './hadoop.js'
import { readUncompressedSize, snappyBlock } from './snappy.js'

const Chunk = { Compressed: 0, Stored: 1, FirstSkippable: 0x80 } as const
const CHUNK_BYTES = 2 ** 16
const JAVA_HEADER_BYTES = 16
/** A raw block cannot be decompressed incrementally. */
const MAX_RAW_BYTES = 256 * 2 ** 20
const LONG_VARINT = 0x80

export function* decodeSnappyFile(input: CompressedInput): Steps {
  const short = !(yield* input.has(getMaxCompressedSize(LONG_VARINT)))
  const { bytes } = input
  if (bytes.length === 0) throw createTruncationError('snappy')
  // A raw block's size takes one byte only if the block is short. Hadoop's first byte is then 0.
  const raw = bytes[0] >= LONG_VARINT || (short && (bytes[0] !== 0 || bytes.length === 1))
  if (startsWith(bytes, SNAPPY_FRAMING_MAGIC)) yield* decodeFramedChunks(input)
  else if (startsWith(bytes, SNAPPY_JAVA_MAGIC)) yield* decodeJavaChunks(input)
  else yield* raw ? decodeRawBlock(input) : decodeHadoopBlocks(input, snappyBlock)
}

function startsWith(bytes: Buffer, magic: string): boolean {
  return bytes.toString('latin1', 0, magic.length) === magic
}

function* decodeFramedChunks(input: CompressedInput): Steps {
  while (yield* input.has(1)) {
    const header = yield* input.take(4)
    const [kind] = header
    const body = yield* input.take(header.readUIntLE(1, 3))
    if (kind >= Chunk.FirstSkippable) continue
    if (kind > Chunk.Stored || body.length < 4)
      throw createCorruptDataError('snappy', `a chunk of type ${kind} and ${body.length} bytes is invalid`)
    const uncompressed =
      kind === Chunk.Stored ? body.subarray(4) : snappyBlock.decompress(body.subarray(4), CHUNK_BYTES)
    if (computeMaskedCrc32c(uncompressed) !== body.readUInt32LE())
      throw createCorruptDataError('snappy', 'a chunk fails its checksum')
    yield uncompressed
  }
}

function* decodeJavaChunks(input: CompressedInput): Steps {
  while (yield* input.has(1)) {
    if (input.bytes[0] === SNAPPY_JAVA_MAGIC.charCodeAt(0)) yield* input.take(JAVA_HEADER_BYTES)
    else yield yield* decodeSizedChunk(input, snappyBlock)
  }
}

function* decodeRawBlock(input: CompressedInput): Steps {
  const size = readUncompressedSize(input.bytes)
  if (size > MAX_RAW_BYTES) {
    throw new MarquetryError('limit', `a snappy file without framing may hold at most ${MAX_RAW_BYTES / 2 ** 20} MiB`)
  }
  if (yield* input.has(getMaxCompressedSize(size) + 1)) throw createCorruptDataError('snappy', 'data follows its end')
  yield snappyBlock.decompress(input.bytes, size)
}

const CASTAGNOLI = 0x82f63b78
const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? CASTAGNOLI : 0)
  return crc
})

function computeMaskedCrc32c(bytes: Uint8Array): number {
  let crc = -1
  for (let offset = 0; offset < bytes.length; offset++) crc = (crc >>> 8) ^ CRC_TABLE[(crc ^ bytes[offset]) & 0xff]
  return (((~crc >>> 15) | (~crc << 17)) + 0xa282ead8) >>> 0
}
