import type { Scratch } from '../kernels/scratch.js'
import { type Column, Layout } from './column.js'
import { getValueArray, stageColumn } from './linear-memory.js'

/** Where kernels find a column's arrays. An absent array has the address 0. */
export interface ColumnAddresses {
  valid: number
  /** The dictionary indices. With them, `offsets` and `values` are those of the dictionary. */
  indices: number
  offsets: number
  values: number
}

const NO_ADDRESSES: ColumnAddresses = { valid: 0, indices: 0, offsets: 0, values: 0 }

/** Copies to `scratch` whichever arrays of the column and its dictionary, but not its children, are outside linear memory. */
export function stageAddresses(column: Column, scratch: Scratch): ColumnAddresses {
  if (column.length === 0) return NO_ADDRESSES
  const { layout, dictionary } = column
  const staged = stageColumn(column, scratch)
  const entries = dictionary !== null && dictionary.length > 0 ? stageColumn(dictionary, scratch) : staged
  return {
    valid: staged.valid?.byteOffset ?? 0,
    indices: dictionary === null ? 0 : staged.ints.byteOffset,
    offsets: layout === Layout.Bytes || layout === Layout.Lists ? entries.offsets.byteOffset : 0,
    values: layout <= Layout.Bytes ? getValueArray(entries).byteOffset : 0,
  }
}
