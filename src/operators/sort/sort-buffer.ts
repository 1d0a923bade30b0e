import type { Batch } from '../../columnar/batch.js'
import type { SortOrder } from '../../columnar/row-format/key-columns.js'
import { RowBuffer } from '../../columnar/row-format/row-buffer.js'
import { RowEncoder, type RowSource } from '../../columnar/row-format/row-encoder.js'
import { toDenseBatch, toDenseColumn } from '../../columnar/sparse.js'
import { takeBatch } from '../../columnar/take.js'
import { Arena } from '../../kernels/arena.js'
import { WORD_BYTES } from '../../kernels/assembly/compute/row-layout.js'
import type { MemoryPool } from '../../kernels/memory-pool.js'
import { withScratch } from '../../kernels/scratch.js'

/** Under a limit, the rows are truncated to it when there are this many, or twice the limit. */
const MIN_TRUNCATED_ROWS = 4096
/** A buffer that has reached this many words takes its full capacity at once. Unwritten pages cost no memory. */
const PREALLOCATION_WORDS = 2 ** 15

/** The in-memory half of the external sort: collects rows, and sorts them stably. The keys are a batch's last columns. */
export class SortBuffer {
  rows: RowBuffer
  private spareRows: RowBuffer
  private readonly encoder: RowEncoder
  private readonly arena: Arena
  /** Under a limit: the start of the last row that can still be in the result. */
  private cutoffStart?: number

  constructor(
    pool: MemoryPool,
    private readonly orders: readonly SortOrder[],
    private readonly maxWordCount: number,
    private readonly limit = Infinity,
  ) {
    this.rows = new RowBuffer(pool)
    this.spareRows = new RowBuffer(pool)
    this.encoder = new RowEncoder(pool)
    this.arena = new Arena(pool)
  }

  /** Adds a batch, which may be sparse. Yields whenever the buffer is full, for the caller to `sort` and `clear` it. */
  *append(batch: Batch): Generator<void> {
    const { encoder, maxWordCount } = this
    this.arena.reset()
    const candidates = this.cutoffStart === undefined ? batch : this.filterBelow(this.cutoffStart, batch)
    const values = { ...candidates, columns: candidates.columns.slice(0, -this.orders.length) }
    encoder.begin({ ...this.getKeys(candidates), values })
    while (!encoder.isDone) {
      const { rows } = this
      if (rows.length >= PREALLOCATION_WORDS) rows.reserve(maxWordCount + (maxWordCount >> 2) - rows.length)
      encoder.appendSlice(rows, (maxWordCount >> 3) + 1)
      if (rows.rowCount >= Math.max(2 * this.limit, MIN_TRUNCATED_ROWS)) this.truncateToLimit()
      if (this.rows.length >= maxWordCount) yield
    }
  }

  /** The starts of `rows` in order, up to the limit, and their total size. Only `clear` may follow. */
  sort(): { starts: Int32Array; wordCount: number } {
    const { rows, limit } = this
    const { address, starts, rowCount } = rows
    // Reading the sizes in the rows' own order is several times faster than after the sort.
    const wordCount = rows.sumSizes(rows.getStarts())
    withScratch((scratch) => {
      const { kernels } = scratch
      kernels.sortRows(address, starts.byteOffset, rowCount, scratch.allocate(kernels.getSortWorkspaceBytes(rowCount)))
    })
    const sorted = starts.subarray(0, Math.min(rowCount, limit))
    return { starts: sorted, wordCount: rowCount > limit ? rows.sumSizes(sorted) : wordCount }
  }

  clear(): void {
    this.rows.clear()
    this.cutoffStart = undefined
  }

  private getKeys(batch: Batch): RowSource {
    const { orders, arena } = this
    const firstKey = batch.columns.length - orders.length
    return { rowCount: batch.length, keys: orders.map((_, i) => toDenseColumn(batch, firstKey + i, arena)), orders }
  }

  private filterBelow(cutoffStart: number, batch: Batch): Batch {
    const { spareRows: keys, arena } = this
    keys.clear()
    this.encoder.appendAll(this.getKeys(batch), keys)
    const selection = arena.ints(batch.length)
    const cutoff = this.rows.address + cutoffStart * WORD_BYTES
    const { kernels } = keys.pool
    const count = kernels.selectKeysBelow(
      keys.address,
      keys.starts.byteOffset,
      batch.length,
      cutoff,
      selection.byteOffset,
    )
    return takeBatch(toDenseBatch(batch, arena), selection.subarray(0, count), arena)
  }

  private truncateToLimit(): void {
    const { rows, spareRows } = this
    spareRows.clear()
    spareRows.appendRows(rows, this.sort().starts)
    this.rows = spareRows
    this.spareRows = rows
    this.cutoffStart = spareRows.starts[spareRows.rowCount - 1]
  }
}
