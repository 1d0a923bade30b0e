import { MarquetryError } from '../../job/error.js'
import { WORD_BYTES } from '../../kernels/assembly/compute/row-layout.js'
import type { MemoryPool } from '../../kernels/memory-pool.js'
import { Scratch } from '../../kernels/scratch.js'
import type { Batch } from '../batch.js'
import type { Column } from '../column.js'
import { type SortOrder, stageKeyColumns } from './key-columns.js'
import type { RowBuffer } from './row-buffer.js'
import { BatchValueWriter } from './value-writer.js'

/** Rows are encoded a slice of about this size at a time, which stays in the processor's cache. */
const SLICE_WORDS = 2 ** 15
const SLICE_ROWS = 4096
/** With many columns a slice is larger, since each column has a fixed cost. */
const MIN_WORDS_PER_COLUMN = 256
/** Byte offsets within a buffer must fit a signed word. */
const MAX_ROW_BYTES = 2 ** 30

export interface RowSource {
  rowCount: number
  keys: readonly Column[]
  /** One for each key. Without them, keys serve only to test equality. */
  orders?: readonly SortOrder[]
  /** Without them, a row has only its key, and no padding follows it. */
  values?: Batch
}

/** Converts columns to the row format, one batch after another. */
export class RowEncoder {
  private readonly scratch: Scratch
  private readonly cursors: Int32Array
  private source: RowSource = { rowCount: 0, keys: [] }
  private keyColumns = 0
  private valueWriter?: BatchValueWriter
  private nextRow = 0

  constructor(pool: MemoryPool) {
    this.scratch = new Scratch(pool)
    this.cursors = pool.ints(SLICE_ROWS)
  }

  get isDone(): boolean {
    return this.nextRow === this.source.rowCount
  }

  /** The columns must stay valid until their last row has been appended. */
  begin(source: RowSource): void {
    const { scratch } = this
    scratch.reset()
    this.source = source
    this.nextRow = 0
    this.keyColumns = stageKeyColumns(source.keys, source.orders, scratch)
    this.valueWriter = source.values && new BatchValueWriter(source.values, scratch)
  }

  /** Appends the next rows: as many as fit a slice and `maxWordCount`, but at least one. */
  appendSlice(buffer: RowBuffer, maxWordCount = Infinity): void {
    const { source, valueWriter, nextRow } = this
    const sliceWords = Math.max(SLICE_WORDS, (source.values?.columns.length ?? 0) * MIN_WORDS_PER_COLUMN)
    const maxRowCount = Math.min(SLICE_ROWS, source.rowCount - nextRow)
    let rowCount = this.encodeKeys(buffer, maxRowCount, Math.min(sliceWords, maxWordCount))
    if (rowCount === 0) {
      const wordCount = (buffer.starts[buffer.rowCount + 1] >>> 0) - buffer.length
      if (wordCount * WORD_BYTES > MAX_ROW_BYTES) {
        const limit = `${MAX_ROW_BYTES / 2 ** 30} GiB`
        throw new MarquetryError('limit', `a row and its key take over ${limit}, the limit for sorting and grouping`)
      }
      rowCount = this.encodeKeys(buffer, 1, wordCount)
    }
    const starts = buffer.starts.byteOffset + buffer.rowCount * WORD_BYTES
    buffer.rowCount += rowCount
    buffer.length = buffer.starts[buffer.rowCount]
    this.nextRow += rowCount
    if (valueWriter === undefined) return
    this.scratch.kernels.locateRowValues(buffer.address, starts, rowCount, this.cursors.byteOffset)
    valueWriter.write(nextRow, { bytes: buffer.getBytes(), cursors: this.cursors.subarray(0, rowCount) })
  }

  appendAll(source: RowSource, buffer: RowBuffer): void {
    this.begin(source)
    while (!this.isDone) this.appendSlice(buffer)
  }

  private encodeKeys(buffer: RowBuffer, rowCount: number, wordCount: number): number {
    buffer.reserve(wordCount, rowCount + 1)
    buffer.starts[buffer.rowCount] = buffer.length
    return this.scratch.kernels.encodeRowKeys(
      this.keyColumns,
      this.source.keys.length,
      this.valueWriter?.sizes ?? 0,
      this.nextRow,
      rowCount,
      buffer.address,
      buffer.length + wordCount,
      buffer.starts.byteOffset + buffer.rowCount * WORD_BYTES,
    )
  }
}
