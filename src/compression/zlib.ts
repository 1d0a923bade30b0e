import * as zlib from 'node:zlib'
import type { BlockCodec } from './block-codec.js'
import { createOversizeError, createTruncationError } from './errors.js'

const CALLS = {
  gzip: [zlib.gzipSync, zlib.gunzipSync],
  deflate: [zlib.deflateRawSync, zlib.inflateRawSync],
  brotli: [zlib.brotliCompressSync, zlib.brotliDecompressSync],
} as const

/** Two to three times as fast as zlib's default of 6, and a few percent larger. */
const DEFAULT_LEVEL = 4
const TYPICAL_RATIO = 8

export function createZlibCodec(name: keyof typeof CALLS, level = DEFAULT_LEVEL): BlockCodec {
  const [compress, decompress] = CALLS[name]
  return {
    compress: (uncompressed) =>
      compress(uncompressed, { level, chunkSize: (uncompressed.length >>> 1) + zlib.constants.Z_MIN_CHUNK }),
    decompress(compressed, maxBytes) {
      // A result that fits one chunk is not copied again.
      const chunkSize = Math.min(maxBytes, compressed.length * TYPICAL_RATIO) + zlib.constants.Z_MIN_CHUNK
      try {
        const uncompressed = decompress(compressed, { chunkSize, maxOutputLength: Math.min(maxBytes + 1, 2 ** 32 - 1) })
        if (uncompressed.length > maxBytes) throw createOversizeError(name, maxBytes)
        return uncompressed
      } catch (error) {
        const { code } = error as NodeJS.ErrnoException
        if (code === 'ERR_BUFFER_TOO_LARGE') throw createOversizeError(name, maxBytes)
        throw code === 'Z_BUF_ERROR' ? createTruncationError(name) : error
      }
    },
  }
}
