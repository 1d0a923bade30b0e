import { ColumnBuilder } from '../../src/columnar/builder.js'
import { Column, Layout } from '../../src/columnar/column.js'
import { parseType } from '../../src/columnar/type-text.js'
import { getChildFields } from '../../src/columnar/types.js'

// The reference form of a value is null, a boolean, a bigint, a number (a float), a Buffer, or an array: of a struct's
// fields, or of a list's or map's entries, each an array of its children's values.

export const TYPE_NAMES = [
  'bool',
  'int32',
  'uint32',
  'int64',
  'uint64',
  'decimal(30,2)',
  'decimal(60,0)',
  'float64',
  'string',
  'binary',
  'list<string>',
  'map<string,int64>',
  'struct<a:int32,b:list<list<float64>>>',
]

const FLOATS = [0, -0, Number.NaN, Infinity, -Infinity, 1.5, -1.5, 5e-324, -5e-324, 2 ** 53, 0.1]
/** Lengths on both sides of every vector width and of the short length tag. */
const BYTE_LENGTHS = [0, 1, 2, 3, 4, 11, 12, 13, 15, 16, 17, 24, 25, 253, 254, 255, 300]

function createInteger(type, { pick, below, chance }) {
  const isSigned = type.kind === 'decimal' || type.signed
  const max = type.kind === 'decimal' ? 10n ** BigInt(type.precision - 5) : 2n ** BigInt(type.bits - +isSigned) - 1n
  const magnitude = pick([0n, 2n, 2n ** 31n - 3n, 2n ** 32n - 2n, 2n ** 63n - 2n, max - 3n]) + BigInt(below(4))
  const bounded = magnitude > max ? max : magnitude
  return isSigned && chance(0.5) ? -bounded - BigInt(below(2)) : bounded
}

export function createValue(type, generator, isNullable = true) {
  const { pick, below, chance } = generator
  if (isNullable && chance(0.15)) return null
  const createChildren = () => getChildFields(type).map((child) => createValue(child.type, generator, child.nullable))
  if (type.kind === 'bool') return chance(0.5)
  if (type.kind === 'float') return pick(FLOATS)
  if (type.kind === 'int' || type.kind === 'decimal') return createInteger(type, generator)
  if (type.kind === 'struct') return createChildren()
  if (type.kind === 'list' || type.kind === 'map') return Array.from({ length: below(3) }, createChildren)
  const bytes = Buffer.alloc(pick(BYTE_LENGTHS), 'a')
  if (bytes.length > 0 && chance(0.5))
    bytes[pick([0, bytes.length - 1])] = pick([0, 1, type.kind === 'binary' ? 255 : 127])
  return bytes
}

function appendValue(builder, value) {
  if (value === null) return builder.appendNulls()
  const appendChildren = (values) => {
    for (const [index, child] of builder.children.entries()) appendValue(child, values[index])
  }
  if (builder.layout === Layout.Bools) builder.appendBool(value)
  else if (builder.layout === Layout.Ints) builder.appendBigInt(value)
  else if (builder.layout === Layout.Floats) builder.appendFloat(value)
  else if (builder.layout === Layout.Bytes) builder.appendBytes(value)
  else if (builder.layout === Layout.Lists) {
    value.forEach(appendChildren)
    builder.endList()
  } else {
    appendChildren(value)
    builder.reserve(1)
    builder.valid[builder.length++] = 1
  }
}

/** With `useDictionary`, a column of byte strings gets a dictionary with repeated entries, and invalid indices for nulls. */
export function createColumn(type, values, useDictionary = false) {
  const builder = new ColumnBuilder(typeof type === 'string' ? parseType(type) : type)
  const hasDictionary = useDictionary && builder.layout === Layout.Bytes
  for (const value of values) if (!hasDictionary || value !== null) appendValue(builder, value)
  if (!hasDictionary) return builder.finish()
  let entryCount = 0
  return Object.assign(new Column(builder.type, values.length), {
    dictionary: builder.finish(),
    valid: Uint8Array.from(values, (value) => +(value !== null)),
    ints: Int32Array.from(values, (value) => (value === null ? 2 ** 29 : entryCount++)),
  })
}

export function readValue(column, row) {
  if (column.isNull(row)) return null
  const readChildren = (index) => column.children.map((child) => readValue(child, index))
  if (column.layout === Layout.Bools) return column.bytes[row] === 1
  if (column.layout === Layout.Ints) return column.getBigInt(row)
  if (column.layout === Layout.Floats) return column.floats[row]
  if (column.layout === Layout.Bytes) return Buffer.from(column.getBytes(row))
  if (column.layout === Layout.Struct) return readChildren(row)
  const { offsets } = column
  return Array.from({ length: offsets[row + 1] - offsets[row] }, (_, item) => readChildren(offsets[row] + item))
}

export function readValues(column) {
  return Array.from({ length: column.length }, (_, row) => readValue(column, row))
}

/** The reference order: null is the greatest value, NaN the greatest number, and both zeros are equal. */
export function compareValues(a, b) {
  if (a === null || b === null) return +(a === null) - +(b === null)
  if (Buffer.isBuffer(a)) return Buffer.compare(a, b)
  if (Number.isNaN(a) || Number.isNaN(b)) return +Number.isNaN(a) - +Number.isNaN(b)
  if (!Array.isArray(a)) return +(a > b) - +(a < b)
  for (let index = 0; index < Math.min(a.length, b.length); index++) {
    const order = compareValues(a[index], b[index])
    if (order !== 0) return order
  }
  return a.length - b.length
}

/** Text that is equal for identical values. It compares much faster than `toEqual` on Buffers. */
export function describeValue(value, distinguishesZeros = true) {
  if (Array.isArray(value)) return `[${value.map((item) => describeValue(item, distinguishesZeros))}]`
  if (Buffer.isBuffer(value)) return `x${value.toString('hex')}`
  return distinguishesZeros && Object.is(value, -0) ? '-0' : String(value)
}
