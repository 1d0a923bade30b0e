import type { ByteSource } from '../job/bytes.js'
import type { Decoder } from './decoder.js'
import type { StreamCodecName } from './detection.js'
import type { ZipMember } from './zip.js'

export {
  COMPRESSION_MAGIC_BYTES,
  detectCompression,
  type StreamCodecName,
  splitCompressionSuffix,
} from './detection.js'
export type { ZipMember }

/**
 * Decompresses every member and frame. Corruption and truncation are `data` errors. The compressed chunks must not
 * change, while a decompressed one is borrowed: it is valid until the next is requested.
 */
export async function* decompressChunks(
  codec: StreamCodecName | 'deflate',
  compressed: AsyncIterable<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  const [{ decodeStream }, decoder] = await Promise.all([import('./decoder.js'), loadDecoder(codec)])
  yield* decodeStream(codec, decoder, compressed)
}

async function loadDecoder(codec: StreamCodecName | 'deflate'): Promise<Decoder> {
  switch (codec) {
    case 'gzip':
    case 'deflate':
      return (await import('./inflate.js')).inflateMembers
    case 'zstd':
      return (await import('./zstd-stream.js')).decodeZstdFrames
    case 'bzip2':
      return (await import('./bzip2.js')).loadBzip2Streams()
    case 'xz':
      return (await import('./xz.js')).loadXzStreams()
    case 'lz4':
      return (await import('./lz4-frame.js')).decodeLz4File
    case 'snappy':
      return (await import('./snappy-frame.js')).decodeSnappyFile
  }
}

/** The files in a zip archive, in its order, without directories and the resource forks that macOS adds. */
export async function listZipMembers(source: ByteSource): Promise<ZipMember[]> {
  return (await import('./zip.js')).listMembers(source, decompressChunks)
}
