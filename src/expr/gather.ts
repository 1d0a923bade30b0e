import { ColumnBuilder, createNullColumn } from '../columnar/builder.js'
import { createColumnView } from '../columnar/cast-column.js'
import { Column, Layout } from '../columnar/column.js'
import { createRowRange, takeRows } from '../columnar/take.js'
import { type DataType, INT32 } from '../columnar/types.js'
import { MarquetryError } from '../job/error.js'

/** Expressions can multiply their input, so what they make of one batch is bounded. */
const MAX_BATCH_ITEMS = 2 ** 25
const MAX_BATCH_BYTES = 2 ** 29

export function checkItems(count: number): void {
  if (count > MAX_BATCH_ITEMS) throw createLimitError(`${MAX_BATCH_ITEMS} list items`)
}

export function checkBytes(count: number): void {
  if (count > MAX_BATCH_BYTES) throw createLimitError(`${MAX_BATCH_BYTES / 2 ** 20} MiB of text`)
}

function createLimitError(what: string): MarquetryError {
  return new MarquetryError('limit', `an expression makes more than ${what} from one batch of rows`)
}

/** A column over the same arrays, with some properties changed. It has no raw text unless one is given. */
export function cloneColumn(source: Column, changes: Partial<Column>): Column {
  return Object.assign(createColumnView(source, source.type), changes)
}

/** Like `takeRows`, for rows that repeat: text is stored once, in a dictionary, however often it recurs. */
export function repeatRows(source: Column, rows: Int32Array): Column {
  if (source.layout === Layout.Bytes) return takeRows(encodeDictionary(source), rows)
  if (source.children.length === 0 && source.rawText === null) return takeRows(source, rows)
  const isList = source.layout === Layout.Lists
  if (isList) checkItems(rows.reduce((sum, row) => sum + source.offsets[row + 1] - source.offsets[row], 0))
  // Taking a list of item numbers tells which items the rows hold.
  const count = isList ? source.offsets[source.length] : 0
  const numbers = Object.assign(new Column(INT32, count), { ints: createRowRange(0, count) })
  const column = takeRows(cloneColumn(source, { children: isList ? [numbers] : [] }), rows)
  const childRows = isList ? column.children[0].ints : rows
  column.children = source.children.map((child) => repeatRows(child, childRows))
  column.rawText = source.rawText && repeatRows(source.rawText, rows)
  return column
}

function encodeDictionary(source: Column): Column {
  const rawText = source.rawText && encodeDictionary(source.rawText)
  if (source.dictionary !== null) return cloneColumn(source, { rawText })
  const entries = new ColumnBuilder(source.type)
  const ints = new Int32Array(source.length)
  for (let row = 0; row < source.length; row++) {
    if (source.isNull(row)) continue
    ints[row] = entries.length
    entries.appendBytes(source.bytes, source.offsets[row], source.offsets[row + 1])
  }
  return cloneColumn(source, { dictionary: entries.finish(), ints, rawText })
}

/** For each item of a list or map column, the row that holds it. */
export function getParentIndices({ offsets, length }: Column): Int32Array {
  const parentIndices = new Int32Array(offsets[length])
  for (let row = 0; row < length; row++) {
    for (let item = offsets[row]; item < offsets[row + 1]; item++) parentIndices[item] = row
  }
  return parentIndices
}

/** A child of a list or map, truncated to the items that its rows hold. */
export function getItems(lists: Column, child = 0): Column {
  return cloneColumn(lists.children[child], { length: lists.offsets[lists.length] })
}

/** The given rows, with a null for each -1. */
export function takeOrNull(source: Column, rows: Int32Array): Column {
  if (!rows.includes(-1)) return takeRows(source, rows)
  const present = rows.filter((row) => row >= 0)
  let position = 0
  const indices = rows.map((row) => (row < 0 ? 0 : ++position))
  return takeRows(
    concatenateColumns(source.type, [createNullColumn(source.type, 1), takeRows(source, present)]),
    indices,
  )
}

/** The rows of several columns of one type, one column after another. */
export function concatenateColumns(type: DataType, columns: readonly Column[]): Column {
  const builder = new ColumnBuilder(type)
  for (const column of columns) {
    checkBytes(builder.data.length + getDecodedByteCount(column))
    builder.appendRange(column, 0, column.length)
    checkBytes(builder.data.length)
    checkItems(builder.children[0]?.length ?? 0)
  }
  return builder.finish()
}

/** The size of a column's own text, with any dictionary written out. */
export function getDecodedByteCount(column: Column): number {
  if (column.dictionary === null) return column.layout === Layout.Bytes ? column.offsets[column.length] : 0
  const { offsets } = column.dictionary
  let size = 0
  for (let row = 0; row < column.length; row++) {
    if (!column.isNull(row)) size += offsets[column.ints[row] + 1] - offsets[column.ints[row]]
  }
  return size
}

/** Makes lists, or maps, of items chosen from those of another such column. */
export class ListPicker {
  private readonly items: number[] = []
  private readonly offsets = [0]

  add(item: number): void {
    this.items.push(item)
  }

  endRow(): void {
    checkItems(this.items.length)
    this.offsets.push(this.items.length)
  }

  finish(source: Column, valid: Uint8Array | null): Column {
    const items = Int32Array.from(this.items)
    const children = source.children.map((child) => takeRows(child, items))
    return cloneColumn(source, {
      length: this.offsets.length - 1,
      offsets: Int32Array.from(this.offsets),
      children,
      valid,
    })
  }
}
