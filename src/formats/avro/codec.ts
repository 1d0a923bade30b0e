// "Required Codecs" and "Optional Codecs" in the Avro specification.
import { crc32 } from 'node:zlib'
import { toDataView } from '../../columnar/arrays.js'
import { loadBlockCodec } from '../../compression/block.js'
import type { Compression } from '../../compression/compression.js'
import { MarquetryError } from '../../job/error.js'
import { MAX_RECORD_BYTES } from '../../job/limits.js'
import { createCorruptDataError } from '../encodings/varint.js'

export const MAX_BLOCK_BYTES = MAX_RECORD_BYTES
const CRC_BYTES = 4

export const CODEC_NAMES: Record<Compression['codec'], string> = {
  none: 'null',
  gzip: 'deflate',
  snappy: 'snappy',
  zstd: 'zstandard',
  bzip2: 'bzip2',
}

/** Returns a block's stored bytes, in parts. */
export type Compressor = (uncompressed: Uint8Array) => Uint8Array[]
export type Decompressor = (compressed: Uint8Array) => Uint8Array

export async function loadDecompressor(name: string): Promise<Decompressor> {
  switch (name) {
    case 'null':
      return (compressed) => compressed
    case 'snappy': {
      const { decompress } = await loadBlockCodec('snappy')
      return (compressed) => {
        const uncompressed = decompress(compressed.subarray(0, -CRC_BYTES), MAX_BLOCK_BYTES)
        if (crc32(uncompressed) !== toDataView(compressed).getUint32(compressed.length - CRC_BYTES))
          throw createCorruptDataError('a block fails its checksum')
        return uncompressed
      }
    }
    case 'deflate':
    case 'zstandard':
    case 'bzip2':
    case 'xz': {
      const { decompress } = await loadBlockCodec(name === 'zstandard' ? 'zstd' : name)
      return (compressed) => decompress(compressed, MAX_BLOCK_BYTES)
    }
    default:
      throw new MarquetryError('unsupported', `the Avro codec ${JSON.stringify(name)} is not supported`)
  }
}

export async function loadCompressor({ codec, level }: Compression): Promise<Compressor> {
  if (codec === 'none') return (uncompressed) => [uncompressed]
  const { compress } = await loadBlockCodec(codec === 'gzip' ? 'deflate' : codec, level)
  if (codec !== 'snappy') return (uncompressed) => [compress(uncompressed)]
  const checksum = Buffer.alloc(CRC_BYTES)
  return (uncompressed) => {
    checksum.writeUInt32BE(crc32(uncompressed))
    return [compress(uncompressed), checksum]
  }
}
