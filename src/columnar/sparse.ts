import { type Allocator, JS_HEAP } from '../kernels/allocator.js'
import type { Batch } from './batch.js'
import { Column, Layout } from './column.js'

/** The batch with every sparse column expanded to the batch's length. */
export function toDenseBatch(batch: Batch, allocator = JS_HEAP): Batch {
  if (batch.presentRows === undefined) return batch
  return { length: batch.length, columns: batch.columns.map((_, index) => toDenseColumn(batch, index, allocator)) }
}

export function toDenseColumn({ columns, length, presentRows }: Batch, index: number, allocator = JS_HEAP): Column {
  const rows = presentRows?.[index]
  return rows ? spreadRows(columns[index], rows, length, allocator) : columns[index]
}

/** A column of `length` rows that has the values of `source` at `rows`, which ascend, and is null elsewhere. */
export function spreadRows(source: Column, rows: Int32Array, length: number, allocator: Allocator): Column {
  const { layout, dictionary, words, length: count } = source
  const column = new Column(source.type, length)
  column.valid = allocator.bytes(length).fill(0)
  scatterValidity(source.valid, rows, count, column.valid)
  column.isCompactJson = source.isCompactJson
  column.dictionary = dictionary
  column.children = source.children
  if (source.rawText !== null) column.rawText = spreadRows(source.rawText, rows, length, allocator)
  if (dictionary !== null) column.ints = scatter(source.ints, 1, rows, count, allocator.ints(length))
  else if (layout === Layout.Ints)
    column.ints = scatter(source.ints, words, rows, count, allocator.ints(length * words))
  else if (layout === Layout.Floats) column.floats = scatter(source.floats, 1, rows, count, allocator.floats(length))
  else if (layout === Layout.Bools) column.bytes = scatter(source.bytes, 1, rows, count, allocator.bytes(length))
  else if (layout === Layout.Struct)
    column.children = source.children.map((child) => spreadRows(child, rows, length, allocator))
  else {
    column.bytes = source.bytes
    column.offsets = spreadOffsets(source.offsets, rows, count, allocator.ints(length + 1))
  }
  return column
}

function scatterValidity(source: Uint8Array | null, rows: Int32Array, count: number, valid: Uint8Array): void {
  for (let i = 0; i < count; i++) valid[rows[i]] = source === null ? 1 : source[i]
}

function scatter<T extends Uint8Array | Int32Array | Float64Array>(
  values: T,
  width: number,
  rows: Int32Array,
  count: number,
  target: T,
): T {
  for (let i = 0; i < count; i++)
    for (let word = 0; word < width; word++) target[rows[i] * width + word] = values[i * width + word]
  return target
}

function spreadOffsets(offsets: Int32Array, rows: Int32Array, count: number, target: Int32Array): Int32Array {
  let row = 0
  for (let i = 0; i < count; i++) for (const last = rows[i]; row <= last; row++) target[row] = offsets[i]
  return target.fill(offsets[count], row)
}
