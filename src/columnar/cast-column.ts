import { Column, Layout } from './column.js'
import { takeRows } from './take.js'
import { type DataType, getChildFields } from './types.js'

/** A column of `type` that shares the arrays of `source`, which must have that type's layout. It has no `rawText`. */
export function createColumnView(source: Column, type: DataType): Column {
  const column = new Column(type, source.length)
  column.valid = source.valid
  column.ints = source.ints
  column.floats = source.floats
  column.bytes = source.bytes
  column.offsets = source.offsets
  column.children = source.children
  column.dictionary = source.dictionary
  column.isCompactJson = source.isCompactJson
  return column
}

/** Visits the rows that are not null. */
export function forEachValidRow(column: Column, visit: (row: number) => void): void {
  for (let row = 0; row < column.length; row++) if (!column.isNull(row)) visit(row)
}

/** The same values under a type that differs only in the names of its fields. */
export function renameFields(source: Column, type: DataType): Column {
  if (source.type === type) return source
  const column = createColumnView(source, type)
  column.children = getChildFields(type).map((child, i) => renameFields(source.children[i], child.type))
  return column
}

/** The column with a null in every row where `valid` has a zero, too. */
export function applyValidity(source: Column, valid: Uint8Array | null): Column {
  if (valid === null) return source
  const column = createColumnView(source, source.type)
  const sourceValid = source.valid
  column.valid = valid
  if (sourceValid !== null) {
    const combinedValid = new Uint8Array(source.length)
    for (let row = 0; row < combinedValid.length; row++) combinedValid[row] = sourceValid[row] & valid[row]
    column.valid = combinedValid
  }
  if (column.layout === Layout.Lists) dropItemsOfNulls(column, column.valid)
  return column
}

function dropItemsOfNulls(column: Column, valid: Uint8Array): void {
  const { offsets, length } = column
  let dropped = 0
  for (let row = 0; row < length; row++) if (valid[row] === 0) dropped += offsets[row + 1] - offsets[row]
  if (dropped === 0) return
  const items = new Int32Array(offsets[length] - dropped)
  column.offsets = new Int32Array(length + 1)
  for (let row = 0, itemCount = 0; row < length; row++) {
    if (valid[row] === 1) for (let item = offsets[row]; item < offsets[row + 1]; item++) items[itemCount++] = item
    column.offsets[row + 1] = itemCount
  }
  column.children = column.children.map((child) => takeRows(child, items))
}
