// The LZ4 frame format, version 1.6, with its legacy and skippable frames.

import { type CompressedInput, decodeBuffer, type Steps } from './decoder.js'
import { createCorruptDataError } from './errors.js'
import { decodeHadoopBlocks, getMaxCompressedSize } from './hadoop.js'
import { decompressLz4Block, lz4Block } from './lz4.js'
import { XxHash32 } from './xxhash.js'
import { isSkippable } from './zstd-frame.js'

const MAGIC = 0x184d2204
const LEGACY_MAGIC = 0x184c2102
const LEGACY_BLOCK_BYTES = 8 * 2 ** 20
const Flag = { Dictionary: 1, ContentChecksum: 4, ContentSize: 8, BlockChecksum: 16, Independent: 32 } as const
const STORED = 2 ** 31
const HISTORY_BYTES = 2 ** 16

/** Every frame in a buffer, as in Arrow. Corrupt input, and a result of more than `maxBytes` bytes, are `data` errors. */
export function decompressLz4Frames(compressed: Uint8Array, maxBytes: number): Uint8Array {
  return decodeBuffer('lz4', decodeFrames, compressed, maxBytes)
}

/** Likewise for Hadoop's framing, as in Parquet's older LZ4 codec. */
export function decompressHadoopLz4(compressed: Uint8Array, maxBytes: number): Uint8Array {
  return decodeBuffer('lz4', (input) => decodeHadoopBlocks(input, lz4Block, maxBytes), compressed, maxBytes)
}

export function* decodeLz4File(input: CompressedInput): Steps {
  const magic = (yield* input.has(4)) ? input.bytes.readUInt32LE() : MAGIC
  yield* magic === MAGIC || magic === LEGACY_MAGIC || isSkippable(magic)
    ? decodeFrames(input)
    : decodeHadoopBlocks(input, lz4Block)
}

function* decodeFrames(input: CompressedInput): Steps {
  do {
    const magic = yield* readWord(input)
    if (magic === MAGIC) yield* decodeFrame(input)
    else if (magic === LEGACY_MAGIC) yield* decodeLegacyFrame(input)
    else if (isSkippable(magic)) yield* input.skip(yield* readWord(input))
    else throw createCorruptDataError('lz4', 'a frame lacks its magic number')
  } while (yield* input.has(1))
}

function* decodeFrame(input: CompressedInput): Steps {
  yield* input.has(1)
  const flags = input.bytes[0]
  const descriptor = yield* input.take(2 + (flags & Flag.ContentSize ? 8 : 0) + (flags & Flag.Dictionary ? 4 : 0))
  const [headerChecksum] = yield* input.take(1)
  if (flags >> 6 !== 1 || headerChecksum !== ((computeChecksum(descriptor) >>> 8) & 0xff))
    throw createCorruptDataError('lz4', 'a frame header is invalid')
  const blockBytes = 2 ** (8 + 2 * ((descriptor[1] >> 4) & 7))
  const content = flags & Flag.ContentChecksum ? new XxHash32() : undefined
  let history: Uint8Array = new Uint8Array(0)
  let total = 0
  for (let header = yield* readWord(input); header !== 0; header = yield* readWord(input)) {
    if (header % STORED > blockBytes)
      throw createCorruptDataError('lz4', `a block exceeds the frame's block size of ${blockBytes}`)
    const block = yield* input.take(header % STORED)
    if (flags & Flag.BlockChecksum && (yield* readWord(input)) !== computeChecksum(block)) {
      throw createCorruptDataError('lz4', 'a block fails its checksum')
    }
    const uncompressed = header >= STORED ? block : decompressLz4Block(block, blockBytes, history)
    if (!(flags & Flag.Independent)) {
      history = (uncompressed.length >= HISTORY_BYTES ? uncompressed : Buffer.concat([history, uncompressed])).subarray(
        -HISTORY_BYTES,
      )
    }
    content?.update(uncompressed)
    total += uncompressed.length
    yield uncompressed
  }
  if (content && (yield* readWord(input)) !== content.computeDigest())
    throw createCorruptDataError('lz4', 'a frame fails its checksum')
  if (flags & Flag.ContentSize && BigInt(total) !== descriptor.readBigUInt64LE(2)) {
    throw createCorruptDataError('lz4', 'the size of a frame differs from that in its header')
  }
}

/** It has no end marker: a size too large for a block is the next frame's magic. */
function* decodeLegacyFrame(input: CompressedInput): Steps {
  while ((yield* input.has(4)) && input.bytes.readUInt32LE() <= getMaxCompressedSize(LEGACY_BLOCK_BYTES)) {
    yield decompressLz4Block(yield* input.take(yield* readWord(input)), LEGACY_BLOCK_BYTES)
  }
}

function* readWord(input: CompressedInput): Steps<number> {
  return (yield* input.take(4)).readUInt32LE()
}

function computeChecksum(bytes: Uint8Array): number {
  return new XxHash32().update(bytes).computeDigest()
}
