import type { ByteSink } from '../../columnar/byte-sink.js'
import { type BlockCodecName, loadBlockCodec } from '../../compression/block.js'
import type { BlockCodec } from '../../compression/block-codec.js'
import { MarquetryError } from '../../job/error.js'
import { createCorruptDataError } from '../encodings/varint.js'
import { CompressionKind } from './messages.js'

export const CHUNK_HEADER_BYTES = 3
const DEFAULT_BLOCK_SIZE = 256 * 1024
const MAX_BLOCK_SIZE = 2 ** 23

const CODEC_NAMES: Record<number, BlockCodecName> = {
  [CompressionKind.Zlib]: 'deflate',
  [CompressionKind.Snappy]: 'snappy',
  [CompressionKind.Lz4]: 'lz4',
  [CompressionKind.Zstd]: 'zstd',
  [CompressionKind.Brotli]: 'brotli',
}

/** With a codec, every stream and message is a series of chunks that each decompress to at most `blockSize` bytes. */
export interface ChunkCompression {
  codec: BlockCodec | null
  blockSize: number
}

export async function loadChunkCompression(
  kind: number,
  blockSize = DEFAULT_BLOCK_SIZE,
  level?: number,
): Promise<ChunkCompression> {
  if (kind === CompressionKind.None) return { codec: null, blockSize: DEFAULT_BLOCK_SIZE }
  if (CODEC_NAMES[kind] === undefined) {
    const name = kind === CompressionKind.Lzo ? 'LZO' : `unknown codec ${kind}`
    throw new MarquetryError('unsupported', `ORC compressed with ${name} cannot be read: use zlib, snappy, lz4 or zstd`)
  }
  if (blockSize === 0 || blockSize > MAX_BLOCK_SIZE)
    throw createCorruptDataError(`it declares compression blocks of ${blockSize} bytes`)
  return { codec: await loadBlockCodec(CODEC_NAMES[kind], level), blockSize }
}

/** The size of the chunk at the start of `bytes`, with its header. */
export function getChunkBytes(bytes: Uint8Array): number {
  return CHUNK_HEADER_BYTES + ((bytes[0] | (bytes[1] << 8) | (bytes[2] << 16)) >>> 1)
}

export function decompressChunk(chunk: Uint8Array, codec: BlockCodec, blockSize: number): Uint8Array {
  const payload = chunk.subarray(CHUNK_HEADER_BYTES)
  return chunk[0] & 1 ? payload : codec.decompress(payload, blockSize)
}

/** Appends a stream or a message to `output`. */
export function writeChunks(uncompressed: Uint8Array, { codec, blockSize }: ChunkCompression, output: ByteSink): void {
  if (codec === null) output.append(uncompressed)
  for (let offset = 0; codec !== null && offset < uncompressed.length; offset += blockSize) {
    const block = uncompressed.subarray(offset, offset + blockSize)
    const compressed = codec.compress(block)
    const isOriginal = compressed.length >= block.length
    const payload = isOriginal ? block : compressed
    output.reserve(CHUNK_HEADER_BYTES)
    output.view.setUint32(output.length, payload.length * 2 + Number(isOriginal), true)
    output.length += CHUNK_HEADER_BYTES
    output.append(payload)
  }
}
