import { MarquetryError } from '../job/error.js'
import { type Allocator, JS_HEAP } from '../kernels/allocator.js'
import { fillArray } from '../kernels/output-array.js'
import { type Scratch, withScratch } from '../kernels/scratch.js'
import type { Batch } from './batch.js'
import { Column, Layout } from './column.js'
import { stageColumn } from './linear-memory.js'

const MAX_OFFSET = 2 ** 31 - 1

/**
 * A copy of the given rows, in the given order. Rows may repeat. A dictionary is shared, not copied. A source outside linear
 * memory is first copied there in full.
 */
export function takeRows(source: Column, rows: Int32Array, allocator = JS_HEAP): Column {
  return withScratch((scratch) => gatherColumn(source, scratch.stageArray(rows), allocator, scratch))
}

export function takeBatch(batch: Batch, rows: Int32Array, allocator = JS_HEAP): Batch {
  return { length: rows.length, columns: batch.columns.map((column) => takeRows(column, rows, allocator)) }
}

/** The row indices `start` to `end - 1`. */
export function createRowRange(start: number, end: number, allocator = JS_HEAP): Int32Array {
  const rows = allocator.ints(end - start)
  return withScratch((scratch) =>
    fillArray(rows, scratch, (target) => scratch.kernels.writeRowRange(start, rows.length, target)),
  )
}

/** The column itself, or a copy with its values written out if it has a dictionary. Children are left as they are. */
export function decodeDictionary(column: Column): Column {
  return column.dictionary === null ? column : expandDictionary(column, 0, column.length)
}

/** The rows `[start, end)` of a dictionary-encoded column, with their values written out. */
export function expandDictionary(source: Column, start: number, end: number, allocator = JS_HEAP): Column {
  return withScratch((scratch) => {
    const { kernels } = scratch
    const rowCount = end - start
    const valid = source.valid?.subarray(start, end) ?? null
    const validAddress = scratch.stage(valid)
    // A null row's index may be anything, so only those of the other rows are looked up.
    let entries = scratch.stageArray(source.ints.subarray(start, end))
    if (valid !== null) {
      const rows = scratch.allocate(4 * rowCount)
      const validEntries = scratch.ints(kernels.selectFlaggedRange(validAddress, 0, rowCount, rows))
      kernels.gatherValues(entries.byteOffset, 4, rows, validEntries.length, validEntries.byteOffset)
      entries = validEntries
    }
    const values = gatherColumn(source.dictionary as Column, entries, allocator, scratch)
    const column = new Column(source.type, rowCount)
    column.valid = valid
    column.bytes = values.bytes
    column.offsets = values.offsets
    if (entries.length === rowCount) return column
    column.offsets = fillArray(allocator.ints(rowCount + 1), scratch, (target) => {
      kernels.copyMemory(target, scratch.stage(values.offsets), values.offsets.byteLength)
      kernels.spreadOffsets(target, validAddress, entries.length, rowCount)
    })
    return column
  })
}

/** `rows` is in linear memory. */
function gatherColumn(source: Column, rows: Int32Array, allocator: Allocator, scratch: Scratch): Column {
  const { kernels } = scratch
  const { length: rowCount, byteOffset: rowAddress } = rows
  const staged = rowCount === 0 ? source : stageColumn(source, scratch)
  const gather = <T extends ArrayBufferView>(values: ArrayBufferView, target: T): T =>
    fillArray(target, scratch, (address) =>
      kernels.gatherValues(values.byteOffset, target.byteLength / rowCount, rowAddress, rowCount, address),
    )
  const column = new Column(source.type, rowCount)
  column.isCompactJson = source.isCompactJson
  column.dictionary = source.dictionary
  if (staged.valid !== null) column.valid = gather(staged.valid, allocator.bytes(rowCount))
  if (source.rawText !== null) column.rawText = gatherColumn(source.rawText, rows, allocator, scratch)

  let childRows = rows
  if (source.dictionary !== null) column.ints = gather(staged.ints, allocator.ints(rowCount))
  else if (source.layout === Layout.Bools) column.bytes = gather(staged.bytes, allocator.bytes(rowCount))
  else if (source.layout === Layout.Ints) column.ints = gather(staged.ints, allocator.ints(rowCount * source.words))
  else if (source.layout === Layout.Floats) column.floats = gather(staged.floats, allocator.floats(rowCount))
  else if (source.layout !== Layout.Struct) {
    const offsets = staged.offsets.byteOffset
    column.offsets = fillArray(allocator.ints(rowCount + 1), scratch, (target) => {
      const end = kernels.gatherOffsets(offsets, rowAddress, rowCount, target)
      if (end > MAX_OFFSET)
        throw new MarquetryError('limit', `a column of one batch has ${end} bytes or items; the limit is ${MAX_OFFSET}`)
    })
    if (source.layout === Layout.Bytes) {
      column.bytes = fillArray(allocator.bytes(column.offsets[rowCount]), scratch, (target) =>
        kernels.gatherByteStrings(staged.bytes.byteOffset, offsets, rowAddress, rowCount, target),
      )
    } else {
      childRows = scratch.ints(column.offsets[rowCount])
      kernels.gatherItemIndices(offsets, rowAddress, rowCount, childRows.byteOffset)
    }
  }
  column.children = source.children.map((child) => gatherColumn(child, childRows, allocator, scratch))
  return column
}
