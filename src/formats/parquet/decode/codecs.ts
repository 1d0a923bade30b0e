import { type BlockCodecName, loadBlockCodec } from '../../../compression/block.js'
import type { BlockCodec } from '../../../compression/block-codec.js'
import { MarquetryError } from '../../../job/error.js'
import { Codec } from '../metadata.js'

export type Decompressor = Pick<BlockCodec, 'decompress' | 'release'>

const BLOCK_CODECS: Record<number, BlockCodecName> = {
  [Codec.Snappy]: 'snappy',
  [Codec.Gzip]: 'gzip',
  [Codec.Brotli]: 'brotli',
  [Codec.Zstd]: 'zstd',
  [Codec.Lz4Raw]: 'lz4',
}

/** Undefined for uncompressed pages. */
export async function loadDecompressor(codec: number): Promise<Decompressor | undefined> {
  if (codec === Codec.None) return undefined
  if (codec in BLOCK_CODECS) return loadBlockCodec(BLOCK_CODECS[codec])
  if (codec !== Codec.Lz4) {
    const name = codec === Codec.Lzo ? 'LZO' : `codec ${codec}`
    throw new MarquetryError('unsupported', `the file is compressed with ${name}, which cannot be read`)
  }
  const [{ decompressHadoopLz4 }, block] = await Promise.all([
    import('../../../compression/lz4-frame.js'),
    loadBlockCodec('lz4'),
  ])
  // Hadoop's framing and raw blocks were both written under this number, and only decoding tells them apart.
  const decompress: BlockCodec['decompress'] = (compressed, byteCount) => {
    try {
      const decompressed = decompressHadoopLz4(compressed, byteCount)
      if (decompressed.length === byteCount) return decompressed
    } catch {}
    return block.decompress(compressed, byteCount)
  }
  return { decompress }
}
