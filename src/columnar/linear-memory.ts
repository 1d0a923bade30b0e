import { isInLinearMemory } from '../kernels/memory-pool.js'
import type { Scratch } from '../kernels/scratch.js'
import { Column, Layout } from './column.js'

/** The array that holds the values of a `Bools`, `Ints` or `Floats` column. */
export function getValueArray({ layout, bytes, ints, floats }: Column): Uint8Array | Int32Array | Float64Array {
  return layout === Layout.Ints ? ints : layout === Layout.Floats ? floats : bytes
}

/** The size of each value of a `Bools`, `Ints` or `Floats` column, and 0 for other layouts. */
export function getValueBytes({ layout, words }: Pick<Column, 'layout' | 'words'>): number {
  return layout === Layout.Floats ? 8 : layout === Layout.Bools ? 1 : 4 * words
}

/**
 * The column with its own arrays in linear memory, where their `byteOffset` is their address: itself, or else a copy in
 * the scratch. Its children and its dictionary are left where they are.
 */
export function stageColumn(column: Column, scratch: Scratch): Column {
  const { layout, length, dictionary } = column
  const hasIndices = dictionary !== null
  const hasOffsets = layout === Layout.Lists || (layout === Layout.Bytes && !hasIndices)
  const hasInts = layout === Layout.Ints || hasIndices
  const hasBytes = layout === Layout.Bools || (layout === Layout.Bytes && !hasIndices)
  const isStaged =
    (column.valid === null || isInLinearMemory(column.valid)) &&
    (!hasOffsets || isInLinearMemory(column.offsets)) &&
    (!hasInts || isInLinearMemory(column.ints)) &&
    (!hasBytes || isInLinearMemory(column.bytes)) &&
    (layout !== Layout.Floats || isInLinearMemory(column.floats))
  if (isStaged) return column
  const staged = Object.assign(new Column(column.type, length), column)
  if (column.valid !== null) staged.valid = scratch.stageArray(column.valid, length)
  if (hasOffsets) staged.offsets = scratch.stageArray(column.offsets, length + 1)
  if (hasInts) staged.ints = scratch.stageArray(column.ints, length * (column.words || 1))
  if (hasBytes) staged.bytes = scratch.stageArray(column.bytes, hasOffsets ? column.offsets[length] : length)
  if (layout === Layout.Floats) staged.floats = scratch.stageArray(column.floats, length)
  return staged
}
