import { ByteSink } from '../../../columnar/byte-sink.js'
import type { MemoryPool } from '../../../kernels/memory-pool.js'
import { type ChunkCompression, writeChunks } from '../compression.js'

/** One stream of a stripe. This base class holds bytes without a run-length encoding. */
export class OutputStream {
  /** The bytes that await compression. */
  readonly buffer: ByteSink
  private flushedBytes = 0
  private storedBytes = 0
  /** The range of each compressed chunk in the chunk buffer, and its offset in the stream. */
  private readonly chunks: { start: number; end: number; offset: number }[] = []
  /** The uncompressed offset of each row group. */
  private readonly rowGroupOffsets = [0]

  constructor(
    readonly kind: number,
    protected readonly pool: MemoryPool,
  ) {
    this.buffer = new ByteSink(0, pool)
  }

  get bufferedBytes(): number {
    return this.flushedBytes + this.buffer.length
  }

  /** Runs end here, so that no row group starts inside one. */
  endRowGroup(): void {
    this.rowGroupOffsets.push(this.flushedBytes + this.buffer.length)
  }

  /** Compresses the complete blocks, or all that is left, into a buffer that the stripe's streams share. */
  compress(compression: ChunkCompression, chunkBuffer: ByteSink, extent: 'complete blocks' | 'all'): void {
    const { buffer } = this
    const { blockSize } = compression
    const end = extent === 'all' ? buffer.length : buffer.length - (buffer.length % blockSize)
    if (end === 0) return
    for (let offset = 0; offset < end; offset += blockSize) {
      const start = chunkBuffer.length
      writeChunks(buffer.bytes.subarray(offset, Math.min(end, offset + blockSize)), compression, chunkBuffer)
      this.chunks.push({ start, end: chunkBuffer.length, offset: this.storedBytes })
      this.storedBytes += chunkBuffer.length - start
    }
    buffer.length -= end
    this.pool.kernels.copyMemory(buffer.bytes.byteOffset, buffer.bytes.byteOffset + end, buffer.length)
    this.flushedBytes += end
  }

  /** Appends the compressed chunks to `output`, and returns their size. */
  copyTo(output: ByteSink, chunkBuffer: ByteSink): number {
    for (const { start, end } of this.chunks) output.append(chunkBuffer.bytes, start, end)
    return this.storedBytes
  }

  /** The start of a row group, as the row index records it. */
  getPositions(rowGroup: number, { codec, blockSize }: ChunkCompression): number[] {
    const offset = this.rowGroupOffsets[rowGroup]
    const chunkOffset = this.chunks[Math.floor(offset / blockSize)]?.offset ?? this.storedBytes
    return [...(codec === null ? [offset] : [chunkOffset, offset % blockSize]), ...this.getRunPositions(rowGroup)]
  }

  reset(): void {
    this.buffer.length = this.chunks.length = this.flushedBytes = this.storedBytes = 0
    this.rowGroupOffsets.length = 1
  }

  /** The positions that follow the byte offset: the values, and the bits, to skip. */
  protected getRunPositions(_rowGroup: number): number[] {
    return []
  }
}
