import { compressSync, uncompressSync } from 'lz4-napi'
import type { BlockCodec } from './block-codec.js'
import { toBuffer } from './buffer.js'

const MAX_RATIO = 255
/** The library stores the uncompressed size in front of a block. */
const SIZE_BYTES = 4

export const lz4Block: BlockCodec = {
  compress: (uncompressed) => compressSync(toBuffer(uncompressed)).subarray(SIZE_BYTES),
  decompress: (compressed, maxBytes) => decompressLz4Block(compressed, maxBytes),
}

/** `history` is the output just before this block, for blocks that are linked. */
export function decompressLz4Block(compressed: Uint8Array, maxBytes: number, history?: Uint8Array): Uint8Array {
  const sized = Buffer.allocUnsafe(SIZE_BYTES + compressed.length)
  sized.writeUInt32LE(Math.min(maxBytes, compressed.length * MAX_RATIO, 2 ** 32 - 1))
  sized.set(compressed, SIZE_BYTES)
  return uncompressSync(sized, history)
}
