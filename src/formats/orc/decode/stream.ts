import { ByteSink } from '../../../columnar/byte-sink.js'
import type { ByteSource } from '../../../job/bytes.js'
import { MarquetryError } from '../../../job/error.js'
import type { MemoryPool } from '../../../kernels/memory-pool.js'
import { createCorruptDataError } from '../../encodings/varint.js'
import { CHUNK_HEADER_BYTES, type ChunkCompression, decompressChunk, getChunkBytes } from '../compression.js'

const MAX_MESSAGE_BYTES = 128 * 2 ** 20

/** The part of a stream that has not been fetched, and how many bytes of it to fetch at once. */
export interface PendingRange {
  source: ByteSource
  offset: number
  length: number
  fetchBytes: number
}

/** Decompresses a stream a chunk at a time. */
export class ChunkReader {
  private buffer = new Uint8Array(0)

  constructor(
    private readonly compression: ChunkCompression,
    private stored: Uint8Array,
    private readonly pending?: PendingRange,
  ) {}

  get isExhausted(): boolean {
    return this.stored.length === 0 && !this.pending?.length
  }

  /** The result is valid until the next call. */
  async readChunk(): Promise<Uint8Array> {
    const { codec, blockSize } = this.compression
    await this.fetch(codec === null ? 1 : CHUNK_HEADER_BYTES)
    const size = codec === null ? Math.min(blockSize, this.stored.length) : getChunkBytes(this.stored)
    await this.fetch(size)
    const chunk = this.stored.subarray(0, size)
    this.stored = this.stored.subarray(size)
    return codec === null ? chunk : decompressChunk(chunk, codec, blockSize)
  }

  private async fetch(minBytes: number): Promise<void> {
    const { stored, pending } = this
    const missingBytes = minBytes - stored.length
    if (missingBytes <= 0) return
    if (pending === undefined || pending.length < missingBytes)
      throw createCorruptDataError('a compressed chunk overruns its stream')
    const size = Math.min(pending.length, Math.max(missingBytes, pending.fetchBytes - stored.length))
    const total = stored.length + size
    if (this.buffer.length < total) this.buffer = new Uint8Array(total)
    this.buffer.set(stored)
    await pending.source.read(pending.offset, size, this.buffer.subarray(stored.length, total))
    this.stored = this.buffer.subarray(0, total)
    pending.offset += size
    pending.length -= size
  }
}

/** A window in linear memory on the decompressed bytes of a stream. */
export class InputStream {
  private readonly window: ByteSink
  private offset = 0

  constructor(
    private readonly chunks: ChunkReader,
    readonly pool: MemoryPool,
  ) {
    this.window = new ByteSink(0, pool)
  }

  /** The address of the next byte. */
  get address(): number {
    return this.window.bytes.byteOffset + this.offset
  }

  get bufferedBytes(): number {
    return this.window.length - this.offset
  }

  /** Whether the window reaches the end of the stream. */
  get isExhausted(): boolean {
    return this.chunks.isExhausted
  }

  /** Moves past `byteCount` bytes of the window, and returns the address of the first. */
  consume(byteCount: number): number {
    if (byteCount > this.bufferedBytes) throw createTruncatedStreamError()
    this.offset += byteCount
    return this.address - byteCount
  }

  /** Brings `minBytes` into the window, or as many as the stream has left. */
  async fill(minBytes: number): Promise<void> {
    const { window, chunks, bufferedBytes } = this
    if (bufferedBytes >= minBytes || chunks.isExhausted) return
    this.pool.kernels.copyMemory(window.bytes.byteOffset, this.address, bufferedBytes)
    window.length = bufferedBytes
    this.offset = 0
    while (window.length < minBytes && !chunks.isExhausted) window.append(await chunks.readChunk())
  }

  /** Appends the next `byteCount` bytes to `target`, which grows only as they are found to exist. */
  async copyTo(target: ByteSink, byteCount: number): Promise<void> {
    const { window, chunks } = this
    const end = target.length + byteCount
    const bufferedBytes = Math.min(byteCount, this.bufferedBytes)
    target.append(window.bytes, this.offset, this.offset + bufferedBytes)
    this.offset += bufferedBytes
    while (target.length < end) {
      if (chunks.isExhausted) throw createTruncatedStreamError()
      const chunk = await chunks.readChunk()
      const size = Math.min(chunk.length, end - target.length)
      target.append(chunk, 0, size)
      window.length = this.offset = 0
      if (size < chunk.length) window.append(chunk, size)
    }
  }
}

export function createTruncatedStreamError(): MarquetryError {
  return createCorruptDataError('a stream ends before its last value')
}

export async function decompressMessage(stored: Uint8Array, compression: ChunkCompression): Promise<Uint8Array> {
  const chunks = new ChunkReader(compression, stored)
  const message = new ByteSink(0)
  while (!chunks.isExhausted) {
    if (message.length >= MAX_MESSAGE_BYTES)
      throw new MarquetryError('limit', `an ORC footer is larger than ${MAX_MESSAGE_BYTES / 2 ** 20} MB`)
    message.append(await chunks.readChunk())
  }
  return message.getWrittenBytes()
}
