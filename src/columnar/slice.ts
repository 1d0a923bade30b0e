import type { Allocator } from '../kernels/allocator.js'
import { withScratch } from '../kernels/scratch.js'
import { Column, Layout } from './column.js'
import { createRowRange, takeRows } from './take.js'

/** The rows `[start, end)`: views of the source where the layout allows, and otherwise a copy from `allocator`. */
export function sliceColumn(source: Column, start: number, end: number, allocator: Allocator): Column {
  const { layout, dictionary, words } = source
  if (source.rawText !== null || (layout >= Layout.Bytes && dictionary === null))
    return withScratch((scratch) => takeRows(source, createRowRange(start, end, scratch), allocator))
  const column = new Column(source.type, end - start)
  column.valid = source.valid?.subarray(start, end) ?? null
  column.isCompactJson = source.isCompactJson
  column.dictionary = dictionary
  if (layout === Layout.Floats) column.floats = source.floats.subarray(start, end)
  else if (layout === Layout.Bools) column.bytes = source.bytes.subarray(start, end)
  else column.ints = source.ints.subarray(start * (words || 1), end * (words || 1))
  return column
}

/** A copy that shares nothing with the source, not even a dictionary. */
export function copyColumn(source: Column, allocator: Allocator): Column {
  const copyDictionaries = (column: Column): Column => {
    column.dictionary &&= copyColumn(column.dictionary, allocator)
    column.children.forEach(copyDictionaries)
    return column
  }
  return copyDictionaries(
    withScratch((scratch) => takeRows(source, createRowRange(0, source.length, scratch), allocator)),
  )
}
