import { withScratch } from '../kernels/scratch.js'
import { OPEN_BRACE, OPEN_BRACKET } from './ascii.js'
import { ColumnBuilder } from './builder.js'
import { createColumnView } from './cast-column.js'
import { describeTypeMismatch, type FailRow, LONE_SURROGATE } from './cast-leaf.js'
import { type Column, decodeUtf8 } from './column.js'
import { formatColumn } from './formatting/format.js'
import { stageColumn } from './linear-memory.js'
import { createListType, createMapType, type DataType, JSON_TYPE, STRING } from './types.js'

/**
 * Splits one level of JSON text: arrays into a `list<json>` if `to` is a list, else objects into a `map<string,json>`.
 */
export function splitJson(column: Column, to: DataType, fail: FailRow): Column {
  const isList = to.kind === 'list'
  const builder = new ColumnBuilder(isList ? createListType(JSON_TYPE) : createMapType(STRING, JSON_TYPE))
  // Text that is not valid JSON is formatted as a JSON string.
  const texts = formatColumn(createColumnView(column, JSON_TYPE))
  const opener = isList ? OPEN_BRACKET : OPEN_BRACE
  withScratch((scratch) => {
    const { bytes, offsets, length } = stageColumn(texts, scratch)
    // Each member takes at least one byte and a delimiter.
    const bounds = scratch.ints(offsets[length])
    const rowEnds = scratch.ints(length)
    scratch.kernels.splitJsonContainers(
      bytes.byteOffset,
      offsets.byteOffset,
      length,
      opener,
      bounds.byteOffset,
      rowEnds.byteOffset,
    )
    for (let row = 0, index = 0; row < length; row++) {
      const members: string[] = []
      for (; index < rowEnds[row]; index++) members.push(decodeUtf8(bytes, bounds[2 * index], bounds[2 * index + 1]))
      if (!column.isNull(row) && bytes[offsets[row]] === opener && appendMembers(builder, members)) continue
      builder.appendNulls()
      if (!column.isNull(row) && texts.getString(row) !== 'null') fail(row, describeTypeMismatch(column, row, to))
    }
  })
  return builder.finish()
}

function appendMembers(builder: ColumnBuilder, members: string[]): boolean {
  const { children } = builder
  const isKey = (i: number) => children.length === 2 && i % 2 === 0
  const texts: string[] = members.map((member, i) => (isKey(i) ? JSON.parse(member) : member))
  if (texts.some((text) => LONE_SURROGATE.test(text))) return false
  for (const [i, text] of texts.entries()) {
    const child = children[i % children.length]
    if (text === 'null' && !isKey(i)) child.appendNulls()
    else child.appendString(text)
  }
  builder.endList()
  return true
}
