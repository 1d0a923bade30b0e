import { withScratch } from '../kernels/scratch.js'
import { ColumnBuilder } from './builder.js'
import type { Column } from './column.js'

/** What Vespa rejects in a string or an id: control characters below U+0020 except tab, LF and CR, and noncharacters. */
export const INVALID_CODE_POINT = /[^\t\n\r -\u{10ffff}]|[\p{Noncharacter_Code_Point}\p{Surrogate}]/u
const EVERY_INVALID_CODE_POINT = new RegExp(INVALID_CODE_POINT, 'gu')

const invalidEntriesByDictionary = new WeakMap<Column, Set<number>>()

/** The rows of a string column that have an `INVALID_CODE_POINT`, in order. */
export function findRowsWithInvalidText(column: Column): number[] {
  const { dictionary, length } = column
  const rows: number[] = []
  if (dictionary !== null) {
    const entries = invalidEntriesByDictionary.get(dictionary) ?? new Set(findRowsWithInvalidText(dictionary))
    invalidEntriesByDictionary.set(dictionary, entries)
    if (entries.size > 0) for (let row = 0; row < length; row++) if (entries.has(column.ints[row])) rows.push(row)
  } else if (length > 0) {
    withScratch((scratch) => {
      const bytes = scratch.stage(column.bytes, column.offsets[length])
      const offsets = scratch.stage(column.offsets, length + 1)
      const findFrom = (row: number) => scratch.kernels.findInvalidVespaText(bytes, offsets, row, length)
      for (let row = findFrom(0); row < length; row = findFrom(row + 1)) rows.push(row)
    })
  }
  return rows.filter((row) => !column.isNull(row))
}

/** The strings with a space for each invalid code point, as Vespa's own clean-up gives. */
export function cleanText(column: Column): Column {
  const rows = findRowsWithInvalidText(column)
  if (rows.length === 0) return column
  const builder = new ColumnBuilder(column.type)
  for (const row of rows) {
    builder.appendRange(column, builder.length, row)
    builder.appendString(column.getString(row).replace(EVERY_INVALID_CODE_POINT, ' '))
  }
  builder.appendRange(column, builder.length, column.length)
  return builder.finish()
}
