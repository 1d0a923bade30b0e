import { ColumnBuilder } from '../../src/columnar/builder.js'
import { Column } from '../../src/columnar/column.js'
import { formatColumn } from '../../src/columnar/formatting/format.js'
import { JSON_STYLE } from '../../src/columnar/formatting/style.js'
import { parseType } from '../../src/columnar/type-text.js'
import { getChildFields } from '../../src/columnar/types.js'

export const resolveType = (type) => (typeof type === 'string' ? parseType(type) : type)

/** Decimals, dates and times are given as their stored integers, and maps as lists of pairs. */
export function buildColumn(type, values) {
  const builder = new ColumnBuilder(resolveType(type))
  for (const value of values) appendValue(builder, value)
  return builder.finish()
}

function appendValue(builder, value) {
  const { type, children } = builder
  if (value === null || value === undefined) builder.appendNulls()
  else if (type.kind === 'bool') builder.appendBool(value)
  else if (type.kind === 'float') builder.appendFloat(type.bits === 32 ? Math.fround(value) : value)
  else if (builder.words > 0) builder.appendBigInt(BigInt(value))
  else if (type.kind === 'struct') {
    for (const [i, { name }] of getChildFields(type).entries()) appendValue(children[i], value[name])
    builder.reserve(1)
    builder.valid[builder.length++] = 1
    for (const child of builder.children) child.padTo(builder.length)
  } else if (type.kind === 'list' || type.kind === 'map') {
    for (const item of value)
      for (const [i, child] of children.entries()) appendValue(child, type.kind === 'map' ? item[i] : item)
    builder.endList()
  } else builder.appendBytes(Buffer.from(value))
}

export function buildDictionaryColumn(entries, indices) {
  const column = new Column(resolveType('string'), indices.length)
  column.dictionary = buildColumn('string', entries)
  column.ints = Int32Array.from(indices, (index) => index ?? 1e9)
  column.valid = Uint8Array.from(indices, (index) => (index === null ? 0 : 1))
  return column
}

/** Each row as JSON text. */
export function formatJsonRows(column) {
  const texts = formatColumn(column, JSON_STYLE)
  return Array.from({ length: column.length }, (_, row) => texts.getString(row))
}

/** Fields and a batch from `{ name: column }`. */
export function buildTable(columnsByName) {
  const entries = Array.isArray(columnsByName) ? columnsByName : Object.entries(columnsByName)
  const columns = entries.map(([, column]) => column)
  const fields = entries.map(([name, { type }]) => ({ name, type, nullable: true }))
  return { fields, batch: { length: columns[0]?.length ?? 0, columns } }
}
