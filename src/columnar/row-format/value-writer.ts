import { WORD_BYTES } from '../../kernels/assembly/compute/row-layout.js'
import type { Scratch } from '../../kernels/scratch.js'
import type { Batch } from '../batch.js'
import { toDenseBatch } from '../sparse.js'
import { createRowRange, takeRows } from '../take.js'
import { ColumnListWriter, hasColumnLists } from './column-lists.js'
import { allocateSizes, ColumnValueWriter, type RowCursors } from './column-values.js'

/** A wide batch with a greater share of non-null values is faster to write with all its columns. */
const MAX_SPARSE_DENSITY = 1 / 4

/** The state of a batch whose rows list the columns that they have. */
interface SparseState {
  /** For each column: the rows that have a value, and how many of those values have been written. */
  rowsByColumn: Int32Array[]
  writtenCounts: Int32Array
  /** For each row: its number of values. */
  valueCounts: Int32Array
}

/** Writes the values of one batch, which may be sparse, into rows. It is valid until `scratch` is reset. */
export class BatchValueWriter {
  /** The address of each row's byte size, as a u64. */
  readonly sizes: number
  private readonly writers: ColumnValueWriter[]
  private readonly parentIndices: Int32Array
  private readonly sparse?: SparseState

  constructor(batch: Batch, scratch: Scratch) {
    const { columns, length, presentRows: present } = batch
    const { kernels } = scratch
    const isWide = hasColumnLists(columns.length)
    const rowsByColumn = isWide ? findSparseRows(batch, scratch) : undefined
    this.sizes = allocateSizes(length, scratch)
    this.parentIndices = createRowRange(0, length, scratch)
    if (isWide) new BigUint64Array(this.parentIndices.buffer, this.sizes, length).fill(BigInt(WORD_BYTES))
    if (rowsByColumn === undefined) {
      this.writers = toDenseBatch(batch, scratch).columns.map((column) => new ColumnValueWriter(column, scratch))
      for (const writer of this.writers) writer.addSizes(length, this.sizes)
      return
    }
    const valueCounts = scratch.ints(length).fill(0)
    this.sparse = { rowsByColumn, valueCounts, writtenCounts: new Int32Array(columns.length) }
    this.writers = columns.map((column, index) => {
      const rows = rowsByColumn[index]
      const isCompact = present?.[index] || column.valid === null
      const writer = new ColumnValueWriter(isCompact ? column : takeRows(column, rows, scratch), scratch)
      if (rows.length === 0) return writer
      const valueSizes = allocateSizes(rows.length, scratch)
      writer.addSizes(rows.length, valueSizes)
      kernels.addSparseSizes(valueSizes, scratch.stage(rows), rows.length, this.sizes, valueCounts.byteOffset)
      return writer
    })
  }

  /** Writes a row for each cursor, from `firstRow` on, which follows the last row written. */
  write(firstRow: number, rows: RowCursors): void {
    const { writers, parentIndices, sparse } = this
    const lists = hasColumnLists(writers.length) && new ColumnListWriter(rows, sparse?.valueCounts.subarray(firstRow))
    for (const [index, writer] of writers.entries()) {
      if (!lists || sparse === undefined) writer.write(firstRow, parentIndices.byteOffset, rows.cursors.length, rows)
      else {
        const first = sparse.writtenCounts[index]
        const count = lists.addColumn(index, sparse.rowsByColumn[index], first, firstRow, parentIndices)
        writer.write(first, parentIndices.byteOffset, count, rows)
        sparse.writtenCounts[index] += count
      }
    }
  }
}

/** The rows in which each column has a value, or undefined if the batch is too dense. */
function findSparseRows({ columns, length, presentRows: present }: Batch, scratch: Scratch): Int32Array[] | undefined {
  const allRows = createRowRange(0, length, scratch)
  const rowsByColumn: Int32Array[] = []
  let remainingCount = MAX_SPARSE_DENSITY * length * columns.length
  for (const [index, column] of columns.entries()) {
    let rows = present?.[index]?.subarray(0, column.length) ?? allRows
    if (!present?.[index] && column.valid !== null) {
      const valid = scratch.stage(column.valid, length)
      rows = scratch.ints(scratch.kernels.countFlags(valid, length))
      scratch.kernels.selectFlaggedRange(valid, 0, length, rows.byteOffset)
    }
    rowsByColumn.push(rows)
    remainingCount -= rows.length
    if (remainingCount < 0) return undefined
  }
  return rowsByColumn
}
