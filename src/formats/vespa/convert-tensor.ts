import { ColumnBuilder } from '../../columnar/builder.js'
import { forEachValidRow } from '../../columnar/cast-column.js'
import type { FailRow } from '../../columnar/cast-leaf.js'
import type { Column } from '../../columnar/column.js'
import { formatColumn, shortenFloat32 } from '../../columnar/formatting/format.js'
import { SPARSE_JSON_STYLE } from '../../columnar/formatting/style.js'
import { JSON_TYPE } from '../../columnar/types.js'
import { type ConversionChanges, checkJson, failAll, getFloatError, isBfloat16 } from './convert-scalar.js'
import { describeSizeMismatch, getBlockSize, InvalidTensor, readTensor } from './tensor.js'
import { getDefaultFieldType, type TensorType, type VespaType } from './types.js'

type ConvertField = (column: Column, type: VespaType, fail: FailRow, changes: ConversionChanges) => Column

/** The form that `readTensor` gives. `convertField` is passed in, since a tensor may come as any other type. */
export function convertTensor(
  source: Column,
  type: TensorType,
  fail: FailRow,
  changes: ConversionChanges,
  convertField: ConvertField,
): Column {
  const item = source.type.kind === 'list' ? source.type.item.type.kind : undefined
  if (type.mapped.length > 0 || (item !== 'float' && item !== 'int' && item !== 'decimal'))
    return convertAnyTensor(source, type, fail, changes, convertField)
  const size = getBlockSize(type)
  forEachValidRow(source, (row) => {
    const count = source.offsets[row + 1] - source.offsets[row]
    if (count !== size) fail(row, () => describeSizeMismatch(count, type))
  })
  const kind = type.cell === 'int8' ? 'byte' : type.cell === 'double' ? 'double' : 'float'
  const itemChanges = { ...changes }
  const column = convertField(source, { kind: 'array', item: { kind } }, fail, itemChanges)
  if (type.cell === 'bfloat16') {
    const { floats, length } = column.children[0]
    const sourceItems = source.children[0]
    itemChanges.roundedCount = changes.roundedCount
    for (let index = 0; index < length; index++)
      if (!isBfloat16(item === 'float' ? sourceItems.floats[index] : floats[index])) itemChanges.roundedCount++
  }
  changes.roundedCount = itemChanges.roundedCount
  return column
}

/** Goes through JavaScript values, which take every form of a tensor alike. */
function convertAnyTensor(
  source: Column,
  type: TensorType,
  fail: FailRow,
  changes: ConversionChanges,
  convertField: ConvertField,
): Column {
  if (source.type.kind === 'binary') return failAll(source, fail, 'a binary does not fit a tensor')
  // A float32 must be formatted with all its digits to be read back as the same value.
  const column = convertField(source, widenFloats(getDefaultFieldType(source.type)), fail, changes)
  const texts = formatColumn(column, SPARSE_JSON_STYLE)
  const builder = new ColumnBuilder(JSON_TYPE)
  const cell = (value: number): number => convertCell(value, type, changes)
  for (let row = 0; row < column.length; row++) {
    try {
      const json = texts.isNull(row) ? null : parseTensorJson(texts.getString(row))
      if (json === null) builder.appendNulls()
      else builder.appendString(JSON.stringify(readTensor(json, type, cell)))
    } catch (error) {
      if (!(error instanceof InvalidTensor)) throw error
      builder.appendNulls()
      fail(row, () => error.reason)
    }
  }
  const tensors = builder.finish()
  if (source.type.kind === 'string') checkJson(tensors, fail)
  return tensors
}

function widenFloats(type: VespaType): VespaType {
  if (type.kind === 'array') return { ...type, item: widenFloats(type.item) }
  if (type.kind === 'map') return { ...type, value: widenFloats(type.value) }
  if (type.kind === 'struct')
    return { ...type, fields: new Map([...type.fields].map(([name, inner]) => [name, widenFloats(inner)])) }
  return type.kind === 'float' ? { kind: 'double' } : type
}

/** A string holds hex digits or, as a CSV field may, JSON. */
function parseTensorJson(text: string): unknown {
  const json = JSON.parse(text)
  try {
    return typeof json === 'string' && /^\s*[[{]/.test(json) ? JSON.parse(json) : json
  } catch {
    throw new InvalidTensor('the text is not the JSON of a tensor')
  }
}

function convertCell(value: number, { cell }: TensorType, changes: ConversionChanges): number {
  if (cell === 'double') return value
  if (cell === 'int8') {
    if (value === (value << 24) >> 24) return value
    throw new InvalidTensor(`${value} does not fit int8`)
  }
  const float32 = Math.fround(value)
  if (!Number.isFinite(float32)) throw new InvalidTensor(getFloatError(value))
  if (cell === 'float' ? float32 !== value : !isBfloat16(value)) changes.roundedCount++
  return shortenFloat32(float32)
}
