// Moves the values of one column into rows and out of them. `row-values.ts`, among the kernels, has the format.
import { WORD_BYTES } from '../../kernels/assembly/compute/row-layout.js'
import { type Scratch, withScratch } from '../../kernels/scratch.js'
import type { ColumnBuilder } from '../builder.js'
import { type Column, Layout } from '../column.js'
import { type ColumnAddresses, stageAddresses } from '../column-addresses.js'

const SIZE_BYTES = 8

/** Rows whose values are being written or read. `cursors` has each row's current byte offset within `bytes`. */
export interface RowCursors {
  bytes: Uint8Array
  cursors: Int32Array
}

/** Allocates a u64 size for each of `count` values, and returns their address. */
export function allocateSizes(count: number, scratch: Scratch): number {
  const sizes = scratch.allocate(count * SIZE_BYTES)
  scratch.kernels.fillMemory(sizes, 0, count * SIZE_BYTES)
  return sizes
}

/** Writes one column's values into rows. It is valid until `scratch` is reset. */
export class ColumnValueWriter {
  private readonly addresses: ColumnAddresses
  private readonly children: ColumnValueWriter[]

  constructor(
    private readonly column: Column,
    private readonly scratch: Scratch,
  ) {
    this.addresses = stageAddresses(column, scratch)
    this.children = column.children.map((child) => new ColumnValueWriter(child, scratch))
  }

  /** Adds the byte size of each of the first `count` values to its entry at the address `sizes`. */
  addSizes(count: number, sizes: number): void {
    if (count === 0) return
    const { column, scratch, children } = this
    const { valid, indices, offsets, values } = this.addresses
    if (column.layout === Layout.Bytes) scratch.kernels.addByteStringSizes(valid, indices, offsets, count, sizes)
    else if (column.layout === Layout.Lists) {
      const itemSizes = allocateSizes(column.offsets[count], scratch)
      for (const child of children) child.addSizes(column.offsets[count], itemSizes)
      scratch.kernels.addListSizes(offsets, itemSizes, count, sizes)
    } else {
      scratch.kernels.addNumberSizes(valid, values, getWordCount(column), count, sizes)
      for (const child of children) child.addSizes(count, sizes)
    }
  }

  /** Writes `count` values from `first` on, each to the row that the address `parentIndices` has for it. */
  write(first: number, parentIndices: number, count: number, rows: RowCursors): void {
    if (count === 0) return
    const { column, children } = this
    const { kernels } = this.scratch
    const { valid, indices, offsets, values } = this.addresses
    const [base, cursors] = [rows.bytes.byteOffset, rows.cursors.byteOffset]
    const wordCount = getWordCount(column)
    if (column.layout === Layout.Bytes)
      kernels.writeRowByteStrings(valid, indices, offsets, values, first, parentIndices, count, base, cursors)
    else if (wordCount > 0)
      kernels.writeRowNumbers(valid, values, wordCount, first, parentIndices, count, base, cursors)
    else kernels.writeRowTags(valid, values, offsets, first, parentIndices, count, base, cursors)

    if (column.layout !== Layout.Lists) for (const child of children) child.write(first, parentIndices, count, rows)
    else {
      const itemCount = column.offsets[first + count] - column.offsets[first]
      withItemParentIndices(parentIndices, offsets + first * WORD_BYTES, count, itemCount, (itemParentIndices) => {
        for (const child of children) child.write(column.offsets[first], itemParentIndices, itemCount, rows)
      })
    }
  }
}

/** Refills a builder in linear memory with the next value of each of the `count` rows at the address `parentIndices`. */
export function readColumnValues(
  builder: ColumnBuilder,
  parentIndices: number,
  count: number,
  rows: RowCursors,
  scratch: Scratch,
): void {
  builder.reset()
  if (count === 0) return
  builder.reserve(count)
  const { kernels } = scratch
  const { layout, children, data } = builder
  const [base, cursors] = [rows.bytes.byteOffset, rows.cursors.byteOffset]
  const valid = builder.valid.byteOffset
  const offsets = layout === Layout.Bytes || layout === Layout.Lists ? builder.offsets.byteOffset : 0
  const wordCount = getWordCount(builder)
  builder.length = count
  if (layout === Layout.Bytes) {
    const positions = scratch.allocate(count * WORD_BYTES)
    builder.nulls = kernels.locateRowByteStrings(base, cursors, parentIndices, count, valid, offsets, positions)
    data.reserve(builder.offsets[count])
    data.length = builder.offsets[count]
    kernels.copyRowByteStrings(base, positions, offsets, count, data.bytes.byteOffset)
  } else if (wordCount > 0) {
    const values = layout === Layout.Ints ? builder.ints : builder.floats
    builder.nulls = kernels.readRowNumbers(base, cursors, parentIndices, count, wordCount, valid, values.byteOffset)
  } else
    builder.nulls = kernels.readRowTags(base, cursors, parentIndices, count, valid, builder.bools.byteOffset, offsets)

  if (layout !== Layout.Lists)
    for (const child of children) readColumnValues(child, parentIndices, count, rows, scratch)
  else {
    withItemParentIndices(parentIndices, offsets, count, builder.offsets[count], (itemParentIndices) => {
      for (const child of children) readColumnValues(child, itemParentIndices, builder.offsets[count], rows, scratch)
    })
  }
}

/** The 32-bit words of each value of a numeric column, and 0 for any other. */
function getWordCount({ layout, words }: Pick<Column, 'layout' | 'words'>): number {
  return layout === Layout.Floats ? 2 : words
}

function withItemParentIndices(
  parentIndices: number,
  offsets: number,
  listCount: number,
  itemCount: number,
  callback: (itemParentIndices: number) => void,
): void {
  withScratch((scratch) => {
    const itemParentIndices = scratch.allocate(itemCount * WORD_BYTES)
    scratch.kernels.repeatForItems(parentIndices, offsets, listCount, itemParentIndices)
    callback(itemParentIndices)
  })
}
