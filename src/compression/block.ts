import type { BlockCodec } from './block-codec.js'
import { toUint8Array } from './buffer.js'
import { toCorruptDataError } from './errors.js'

/** `deflate` is raw, and `lz4` a raw block without a size in front. */
export type BlockCodecName = 'snappy' | 'zstd' | 'gzip' | 'deflate' | 'lz4' | 'brotli' | 'bzip2' | 'xz'

export async function loadBlockCodec(name: BlockCodecName, level?: number): Promise<BlockCodec> {
  const { compress, decompress, release } = await loadAdapter(name, level)
  return {
    release,
    compress: (uncompressed) => toUint8Array(compress(uncompressed)),
    decompress(compressed, maxBytes) {
      try {
        return toUint8Array(decompress(compressed, maxBytes))
      } catch (error) {
        throw toCorruptDataError(name, error)
      }
    },
  }
}

async function loadAdapter(name: BlockCodecName, level?: number): Promise<BlockCodec> {
  switch (name) {
    case 'snappy':
      return (await import('./snappy.js')).snappyBlock
    case 'zstd':
      return (await import('./zstd.js')).createZstdCodec(level)
    case 'lz4':
      return (await import('./lz4.js')).lz4Block
    case 'bzip2':
      return (await import('./bzip2.js')).loadBzip2Block(level)
    case 'xz':
      return (await import('./xz.js')).loadXzBlock()
    case 'gzip':
    case 'deflate':
    case 'brotli':
      return (await import('./zlib.js')).createZlibCodec(name, level)
  }
}
