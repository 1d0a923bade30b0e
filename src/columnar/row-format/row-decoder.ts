import { getAddress, type MemoryPool } from '../../kernels/memory-pool.js'
import { Scratch } from '../../kernels/scratch.js'
import type { Batch } from '../batch.js'
import { ColumnBuilder } from '../builder.js'
import { spreadRows } from '../sparse.js'
import { createRowRange } from '../take.js'
import { type DataType, isLeaf } from '../types.js'
import { hasColumnLists, readColumnLists } from './column-lists.js'
import { readColumnValues } from './column-values.js'
import type { RowBuffer } from './row-buffer.js'

/** Converts the values of rows in the row format to columns. */
export class RowDecoder {
  private readonly scratch: Scratch
  private readonly builders: ColumnBuilder[]

  constructor(types: readonly DataType[], pool: MemoryPool) {
    this.scratch = new Scratch(pool)
    this.builders = types.map((type) => new ColumnBuilder(type, pool))
  }

  /** The rows that begin at `starts`, as a batch that may be sparse and is valid until the next call. */
  decode(buffer: RowBuffer, starts: Int32Array): Batch {
    const { scratch, builders } = this
    const { length } = starts
    scratch.reset()
    const rows = { bytes: buffer.getBytes(), cursors: scratch.ints(length) }
    scratch.kernels.locateRowValues(buffer.address, getAddress(starts), length, rows.cursors.byteOffset)
    const allRows = createRowRange(0, length, scratch)
    const present: Batch['presentRows'] = hasColumnLists(builders.length)
      ? readColumnLists(rows, builders.length, scratch)
      : undefined
    const columns = builders.map((builder, index) => {
      const parentIndices = present?.[index] ?? allRows
      readColumnValues(builder, parentIndices.byteOffset, parentIndices.length, rows, scratch)
      const column = builder.finish()
      const isPartial = parentIndices.length < length
      if (present === undefined || (isPartial && column.valid === null && isLeaf(column.type))) return column
      present[index] = null
      return isPartial ? spreadRows(column, parentIndices, length, scratch) : column
    })
    return { length, columns, presentRows: present }
  }
}
