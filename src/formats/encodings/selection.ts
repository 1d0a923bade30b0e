// Encoders take a column's values as a selection vector of row indices, so one kernel serves dense, sparse and nested
// columns. Every array here, argument or result, is in linear memory.
import { type Column, NO_INTS } from '../../columnar/column.js'
import { stageColumn } from '../../columnar/linear-memory.js'
import type { MemoryPool } from '../../kernels/memory-pool.js'
import type { Scratch } from '../../kernels/scratch.js'

/** Selection vectors of consecutive rows, as views of one array that is filled once. */
export class RowRanges {
  private rows: Int32Array = NO_INTS

  constructor(private readonly pool: MemoryPool) {}

  /** The rows `[start, end)`, read-only. Earlier results stay valid until the pool is released. */
  getRange(start: number, end: number): Int32Array {
    if (this.rows.length < end) {
      this.rows = this.pool.ints(Math.max(end, 2 * this.rows.length))
      this.pool.kernels.writeRowRange(0, this.rows.length, this.rows.byteOffset)
    }
    return this.rows.subarray(start, end)
  }
}

/** Those of `rows` that are not null. */
export function selectValidRows({ valid }: Column, rows: Int32Array, scratch: Scratch): Int32Array {
  if (valid === null) return rows
  const selected = scratch.ints(rows.length)
  const count = scratch.kernels.selectFlaggedRows(valid.byteOffset, rows.byteOffset, rows.length, selected.byteOffset)
  return selected.subarray(0, count)
}

/** Those of the rows `[start, end)` whose flag is set. */
export function selectFlaggedRange(flags: Uint8Array, start: number, end: number, scratch: Scratch): Int32Array {
  const selected = scratch.ints(end - start)
  return selected.subarray(0, scratch.kernels.selectFlaggedRange(flags.byteOffset, start, end, selected.byteOffset))
}

/** Where the values of `rows` are: the column's dictionary and their entries, or else the column and the rows. */
export function resolveDictionary(column: Column, rows: Int32Array, scratch: Scratch): [Column, Int32Array] {
  if (column.dictionary === null) return [column, rows]
  const entries = scratch.ints(rows.length)
  scratch.kernels.gatherValues(column.ints.byteOffset, 4, rows.byteOffset, rows.length, entries.byteOffset)
  return [stageColumn(column.dictionary, scratch), entries]
}
