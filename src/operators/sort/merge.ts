import { ensureCapacity } from '../../columnar/arrays.js'
import { NO_INTS } from '../../columnar/column.js'
import { RowBuffer } from '../../columnar/row-format/row-buffer.js'
import { MERGE_INPUT_WORDS, MERGE_STATE_WORDS } from '../../kernels/assembly/compute/row-layout.js'
import type { MemoryPool } from '../../kernels/memory-pool.js'
import type { KeyRange } from './ranges.js'
import type { RunFile } from './run-file.js'

const NO_ROW = -1
const MAX_INT32 = 2 ** 31 - 1
const SKIPPED_BATCH_ROWS = 1024

/** Merges the slices of one key range after another. Of equal keys, that of the earlier slice comes first. */
export class RangeMerger {
  readonly rows: RowBuffer
  /** The kernel's `MergeState`, then a `MergeInput` for each slice, then the tree of losers. */
  private state: Int32Array = NO_INTS
  private starts: Int32Array = NO_INTS
  /** The start of the first row after the range. */
  private stopStart = NO_ROW

  constructor(private readonly pool: MemoryPool) {
    this.rows = new RowBuffer(pool)
  }

  /** Reads a range, which has rows, and skips the rows of its slices that precede it. */
  open(file: Pick<RunFile, 'read'>, { slices, first, next }: KeyRange): void {
    const { rows, pool } = this
    const inputs = slices.filter(([start, end]) => end > start)
    const wordCount = inputs.reduce((sum, [start, end]) => sum + end - start, 0)
    const treeOffset = MERGE_STATE_WORDS + inputs.length * MERGE_INPUT_WORDS
    const state = ensureCapacity(this.state, treeOffset + inputs.length, 0, pool)
    this.state = state
    rows.clear()
    // The spare capacity of the first reservation usually fits the later ranges too.
    rows.reserve(rows.words.length === 0 ? wordCount + (wordCount >> 1) : wordCount)
    let firstStart = NO_ROW
    this.stopStart = NO_ROW
    for (const [index, [start, end]] of inputs.entries()) {
      const head = rows.length
      rows.appendWords(end - start, (bytes) => file.read(start, bytes))
      state.set([head, rows.length], MERGE_STATE_WORDS + index * MERGE_INPUT_WORDS)
      if (first >= start && first < end) firstStart = head + first - start
      if (next >= start && next < end) this.stopStart = head + next - start
    }
    const [inputAddress, treeAddress] = [MERGE_STATE_WORDS, treeOffset].map(
      (offset) => state.subarray(offset).byteOffset,
    )
    pool.kernels.startMerge(state.byteOffset, rows.address, inputAddress, inputs.length, treeAddress)
    if (firstStart !== NO_ROW) while (this.mergeUntil(firstStart, SKIPPED_BATCH_ROWS, MAX_INT32).length > 0);
  }

  /** The starts of the range's rows in order, at most `maxRowCount` rows and about `maxWordCount` words at a time. */
  *mergeBatches(maxRowCount: number, maxWordCount: number): Generator<Int32Array> {
    for (;;) {
      const starts = this.mergeUntil(this.stopStart, maxRowCount, Math.ceil(maxWordCount))
      if (starts.length === 0) return
      yield starts
    }
  }

  private mergeUntil(stopStart: number, maxRowCount: number, maxWordCount: number): Int32Array {
    const { pool, state } = this
    this.starts = ensureCapacity(this.starts, maxRowCount, 0, pool)
    const count = pool.kernels.mergeRows(state.byteOffset, stopStart, maxRowCount, maxWordCount, this.starts.byteOffset)
    return this.starts.subarray(0, count)
  }
}
