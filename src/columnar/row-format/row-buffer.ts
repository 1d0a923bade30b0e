import { WORD_BYTES } from '../../kernels/assembly/compute/row-layout.js'
import { getAddress, type MemoryPool } from '../../kernels/memory-pool.js'
import { growArray } from '../arrays.js'
import { NO_INTS } from '../column.js'

/** Rows in the row format of `row-layout.ts`, in linear memory. Offsets and lengths count 32-bit words. */
export class RowBuffer {
  words: Int32Array = NO_INTS
  length = 0
  /** The offset of each of the `rowCount` rows. */
  starts: Int32Array = NO_INTS
  rowCount = 0

  constructor(readonly pool: MemoryPool) {}

  get address(): number {
    return this.words.byteOffset
  }

  /** Ensures capacity for this many more words and rows. It may replace `words` and `starts`. */
  reserve(wordCount: number, rowCount = 0): void {
    const { words, starts, pool } = this
    if (this.length + wordCount > words.length)
      this.words = growArray(words, Math.max(this.length + wordCount, 2 * words.length), this.length, pool)
    if (this.rowCount + rowCount > starts.length)
      this.starts = growArray(starts, Math.max(this.rowCount + rowCount, 2 * starts.length), this.rowCount, pool)
  }

  getStarts(): Int32Array {
    return this.starts.subarray(0, this.rowCount)
  }

  getBytes(start = 0, end = this.length): Uint8Array {
    return new Uint8Array(this.words.buffer, this.address + start * WORD_BYTES, (end - start) * WORD_BYTES)
  }

  sumSizes(starts: Int32Array): number {
    return this.pool.kernels.sumRowSizes(this.address, getAddress(starts), starts.length)
  }

  /** Appends the rows of another buffer that begin at `starts`, without padding between them. */
  appendRows(source: RowBuffer, starts: Int32Array): void {
    const wordCount = source.sumSizes(starts)
    this.reserve(wordCount, starts.length)
    const newStarts = this.starts.byteOffset + this.rowCount * WORD_BYTES
    this.pool.kernels.copyRows(source.address, getAddress(starts), starts.length, this.address, this.length, newStarts)
    this.length += wordCount
    this.rowCount += starts.length
  }

  /** Appends `wordCount` words that `fill` writes, such as rows from a file. It does not add to `starts`. */
  appendWords(wordCount: number, fill: (bytes: Uint8Array) => void): void {
    this.reserve(wordCount)
    fill(this.getBytes(this.length, this.length + wordCount))
    this.length += wordCount
  }

  /** Adds to `starts` the `rowCount` rows that lie end to end from `start` on. */
  locateRows(start: number, rowCount: number): void {
    this.reserve(0, rowCount)
    this.pool.kernels.locateRows(this.address, start, rowCount, this.starts.byteOffset + this.rowCount * WORD_BYTES)
    this.rowCount += rowCount
  }

  clear(): void {
    this.length = 0
    this.rowCount = 0
  }

  /** Returns the memory to the pool. */
  free(): void {
    this.pool.free(this.words)
    this.pool.free(this.starts)
    this.words = NO_INTS
    this.starts = NO_INTS
    this.clear()
  }
}
