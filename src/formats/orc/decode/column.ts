import { ColumnBuilder } from '../../../columnar/builder.js'
import { Column, Layout } from '../../../columnar/column.js'
import { getValueBytes } from '../../../columnar/linear-memory.js'
import { type DataType, formatType } from '../../../columnar/types.js'
import { MarquetryError } from '../../../job/error.js'
import { MAX_RECORD_BYTES } from '../../../job/limits.js'
import type { Kernels } from '../../../kernels/instance.js'
import { createCorruptDataError } from '../../encodings/varint.js'
import { StreamKind } from '../messages.js'
import { BooleanRunDecoder } from './run-length.js'
import type { Stripe } from './stripe.js'

/** Nothing decodes more values than this at once, so memory follows the values found and not those declared. */
export const MAX_READ_COUNT = 4096

/** Reads one column of one stripe. It handles nulls, and a subclass the values. */
export abstract class ColumnReader {
  protected readonly kernels: Kernels
  protected readonly builder: ColumnBuilder
  private readonly present: BooleanRunDecoder | null

  /** `physicalType` is the type of the builder. */
  constructor(
    stripe: Stripe,
    columnId: number,
    protected readonly type: DataType,
    physicalType = type,
    protected readonly children: ColumnReader[] = [],
  ) {
    this.kernels = stripe.pool.kernels
    this.builder = new ColumnBuilder(physicalType, stripe.pool)
    const hasPresent = stripe.hasStream(columnId, StreamKind.Present)
    this.present = hasPresent ? new BooleanRunDecoder(stripe.openStream(columnId, StreamKind.Present)) : null
  }

  /**
   * Appends `rowCount` rows, of which the column stores `storedCount`. If that is fewer, `parentValidity` is the address
   * of a flag for each row, which is 0 where the parent is null.
   */
  async read(rowCount: number, storedCount = rowCount, parentValidity = 0): Promise<void> {
    const { builder, present, kernels } = this
    builder.reserve(rowCount)
    const validity = this.getValidityAddress()
    if (present === null) kernels.fillMemory(validity, 1, storedCount)
    else await present.readFlags(storedCount, validity)
    const valueCount = present === null ? storedCount : kernels.countFlags(validity, storedCount)
    if (storedCount < rowCount) kernels.spreadValues(validity, 1, parentValidity, storedCount, rowCount)
    const target = getNextValueAddress(builder)
    await this.readValues(target, valueCount, rowCount)
    if (valueCount < rowCount && builder.layout !== Layout.Struct) {
      const valueBytes = getValueBytes(builder)
      if (valueBytes === 0) kernels.spreadOffsets(target, validity, valueCount, rowCount)
      else kernels.spreadValues(target, valueBytes, validity, valueCount, rowCount)
    }
    builder.length += rowCount
    builder.nulls += rowCount - valueCount
  }

  /** The approximate size of the rows since `reset`. */
  estimateBytes(): number {
    const { length, words, data } = this.builder
    const ownBytes = length * Math.max(8, words * 4) + data.length
    return this.children.reduce((sum, child) => sum + child.estimateBytes(), ownBytes)
  }

  finish(): Column {
    const physical = this.builder.finish()
    if (physical.type === this.type) return physical
    const column = new Column(this.type, physical.length)
    column.valid = physical.valid
    column.ints = physical.ints
    column.offsets = physical.offsets
    column.children = this.children.map((child) => child.finish())
    return column
  }

  reset(): void {
    this.builder.reset()
    for (const child of this.children) child.reset()
  }

  /** The address of the validity of the rows that are being read. */
  protected getValidityAddress(): number {
    return this.builder.valid.byteOffset + this.builder.length
  }

  /** Stores `valueCount` consecutive values, or offsets, at `target`. They belong to `rowCount` rows, whose validity is set. */
  protected abstract readValues(target: number, valueCount: number, rowCount: number): Promise<void>
}

/** The address of the builder's next value, or of its last offset. */
function getNextValueAddress(builder: ColumnBuilder): number {
  const { layout, length, bools, ints, floats, offsets } = builder
  if (layout === Layout.Bytes) return offsets.byteOffset + 4 * length
  const values = layout === Layout.Bools ? bools : layout === Layout.Floats ? floats : ints
  return values.byteOffset + length * getValueBytes(builder)
}

/** Turns the lengths at an address into the offsets after the builder's rows, and returns their sum. */
export function appendOffsets(kernels: Kernels, lengths: number, count: number, builder: ColumnBuilder): number {
  const { offsets, length } = builder
  if (!kernels.accumulateOrcLengths(lengths, count, getNextValueAddress(builder)))
    throw createCorruptDataError('it declares values of over 2 GB')
  checkByteLimit(offsets[length + count])
  return offsets[length + count] - offsets[length]
}

export function checkByteLimit(byteCount: number): void {
  if (byteCount > MAX_RECORD_BYTES) throw new MarquetryError('limit', `values exceed ${MAX_RECORD_BYTES / 2 ** 20} MB`)
}

export function createRangeError(type: DataType): MarquetryError {
  return createCorruptDataError(`a value does not fit ${formatType(type)}`)
}
