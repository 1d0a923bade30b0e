import { compressSync, uncompressSync } from 'snappy'
import type { BlockCodec } from './block-codec.js'
import { createCorruptDataError, createOversizeError } from './errors.js'
import { releaseBuffer } from './release.js'

/** The densest element is a three-byte copy of 64 bytes. */
const MAX_RATIO = 22

/** A copy that V8 owns is freed sooner than the library's external buffer, which waits for a turn of the event loop. */
const COPIED = { copyOutputData: true }

/** A smaller result is cheaper left to the garbage collector. */
const MIN_RELEASED_BYTES = 2 ** 14

export const snappyBlock: BlockCodec = {
  compress: (uncompressed) => compressSync(uncompressed, COPIED),
  release(result) {
    if (result.length >= MIN_RELEASED_BYTES) releaseBuffer(result)
  },
  decompress(compressed, maxBytes) {
    const size = readUncompressedSize(compressed)
    if (size > compressed.length * MAX_RATIO)
      throw createCorruptDataError('snappy', `${compressed.length} bytes state the impossible size ${size}`)
    if (size > maxBytes) throw createOversizeError('snappy', maxBytes)
    return uncompressSync(compressed, COPIED) as Buffer
  },
}

/** The size that a block's preamble states, which the library allocates without a check. */
export function readUncompressedSize(compressed: Uint8Array): number {
  let size = 0
  for (let offset = 0; offset < 5; offset++) {
    size += (compressed[offset] & 0x7f) * 128 ** offset
    if (!(compressed[offset] & 0x80)) break
  }
  return size
}
