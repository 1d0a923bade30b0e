import { JS_HEAP } from '../kernels/allocator.js'
import { withScratch } from '../kernels/scratch.js'
import { copyNumbers, growArray } from './arrays.js'
import { ByteSink, copyBytes } from './byte-sink.js'
import { Column, getLayout, getWordCount, Layout, NO_BYTES, NO_FLOATS, NO_INTS } from './column.js'
import { expandDictionary } from './take.js'
import { type DataType, getChildFields } from './types.js'

const TWO_32 = 2 ** 32
/** Functions of lists append a few rows at a time, for which a call of a kernel would cost more than the work. */
const MIN_KERNEL_ROW_COUNT = 64
/** Shared by every builder without rows. */
const NO_OFFSETS = new Int32Array(1)

/**
 * Grows a column a row at a time, and keeps its buffers across `reset`. Hot loops call `reserve`, write the arrays
 * directly (`valid` too) and advance `length` and `nulls` themselves.
 */
export class ColumnBuilder {
  readonly type: DataType
  readonly layout: Layout
  readonly words: number
  readonly children: ColumnBuilder[]
  /** The values of a `Bytes` column. After writing one here, call `endBytes`. */
  readonly data: ByteSink
  length = 0
  nulls = 0
  capacity = 0
  valid: Uint8Array = NO_BYTES
  bools: Uint8Array = NO_BYTES
  ints: Int32Array = NO_INTS
  floats: Float64Array = NO_FLOATS
  offsets: Int32Array = NO_OFFSETS

  constructor(
    type: DataType,
    private readonly allocator = JS_HEAP,
  ) {
    this.type = type
    this.data = new ByteSink(0, allocator)
    this.layout = getLayout(type)
    this.words = getWordCount(type)
    this.children = getChildFields(type).map((child) => new ColumnBuilder(child.type, allocator))
  }

  /** Ensures capacity for `rows` more rows. It may replace the arrays. */
  reserve(rows: number): void {
    if (this.length + rows > this.capacity) this.grow(Math.max(this.length + rows, this.capacity * 2, 16))
  }

  appendNulls(count = 1): void {
    this.reserve(count)
    const start = this.length
    const end = start + count
    const { valid, offsets } = this
    for (let row = start; row < end; row++) valid[row] = 0
    if (this.layout === Layout.Bytes || this.layout === Layout.Lists) {
      for (let row = start; row < end; row++) offsets[row + 1] = offsets[start]
    } else if (this.layout === Layout.Struct) {
      for (const child of this.children) child.padTo(end)
    }
    this.length = end
    this.nulls += count
  }

  /** Appends nulls until the column has `length` rows. */
  padTo(length: number): void {
    if (this.length < length) this.appendNulls(length - this.length)
  }

  appendBool(value: boolean): void {
    const row = this.addRow()
    this.bools[row] = value ? 1 : 0
  }

  appendFloat(value: number): void {
    const row = this.addRow()
    this.floats[row] = value
  }

  /** Appends a safe integer to an `Ints` column that it fits. */
  appendInt(value: number): void {
    const { words } = this
    const index = this.addRow() * words
    const { ints } = this
    ints[index] = value
    if (words === 1) return
    ints[index + 1] = Math.floor(value / TWO_32)
    for (let word = 2; word < words; word++) ints[index + word] = value < 0 ? -1 : 0
  }

  /** Appends any integer to an `Ints` column that it fits. */
  appendBigInt(value: bigint): void {
    const index = this.addRow() * this.words
    for (let word = 0; word < this.words; word++) {
      this.ints[index + word] = Number(BigInt.asIntN(32, value >> BigInt(32 * word)))
    }
  }

  appendBytes(source: Uint8Array, start = 0, end = source.length): void {
    this.data.append(source, start, end)
    this.endBytes()
  }

  appendString(value: string): void {
    this.data.appendText(value)
    this.endBytes()
  }

  /** Ends a row whose bytes were written to `data`. */
  endBytes(): void {
    const row = this.addRow()
    this.offsets[row + 1] = this.data.length
  }

  /** Ends a list or map whose entries were appended to the children. */
  endList(): void {
    const row = this.addRow()
    this.offsets[row + 1] = this.children[0].length
  }

  /** Appends rows `[start, end)` of a column of the same type. */
  appendRange(source: Column, start: number, end: number): void {
    const count = end - start
    if (count === 0) return
    this.reserve(count)
    const index = this.length
    const { words } = this
    switch (this.layout) {
      case Layout.Bools:
        copyBytes(source.bytes, start, end, this.bools, index)
        break
      case Layout.Ints:
        copyNumbers(source.ints, start * words, end * words, this.ints, index * words)
        break
      case Layout.Floats:
        copyNumbers(source.floats, start, end, this.floats, index)
        break
      case Layout.Bytes:
        if (source.dictionary === null) this.copyByteStrings(source, start, end)
        else this.copyEntries(source, start, end)
        break
      case Layout.Lists:
        this.children.forEach((child, i) => {
          child.appendRange(source.children[i], source.offsets[start], source.offsets[end])
        })
        this.copyOffsets(source.offsets, start, end)
        break
      case Layout.Struct:
        this.children.forEach((child, i) => {
          child.appendRange(source.children[i], start, end)
        })
    }
    if (source.valid !== null) this.copyValidity(source.valid, start, end)
    else if (count === 1) this.valid[index] = 1
    else this.valid.fill(1, index, index + count)
    this.length += count
  }

  /** The rows so far, as a column that shares this builder's buffers until it is next written to. */
  finish(): Column {
    const column = new Column(this.type, this.length)
    column.valid = this.nulls > 0 ? this.valid : null
    column.ints = this.ints
    column.floats = this.floats
    column.bytes = this.layout === Layout.Bools ? this.bools : this.data.bytes
    column.offsets = this.offsets
    if (this.children.length > 0) column.children = this.children.map((child) => child.finish())
    return column
  }

  reset(): void {
    this.length = 0
    this.nulls = 0
    this.data.length = 0
    for (const child of this.children) child.reset()
  }

  private addRow(): number {
    if (this.length === this.capacity) this.reserve(1)
    this.valid[this.length] = 1
    return this.length++
  }

  private copyByteStrings({ bytes, offsets }: Column, start: number, end: number): void {
    this.data.append(bytes, offsets[start], offsets[end])
    this.copyOffsets(offsets, start, end)
  }

  private copyEntries(source: Column, start: number, end: number): void {
    if (end - start >= MIN_KERNEL_ROW_COUNT) {
      withScratch((scratch) => this.copyByteStrings(expandDictionary(source, start, end, scratch), 0, end - start))
      return
    }
    for (let row = start; row < end; row++) {
      if (!source.isNull(row)) this.data.append(source.getBytes(row))
      this.offsets[this.length + row - start + 1] = this.data.length
    }
  }

  private copyValidity(valid: Uint8Array, start: number, end: number): void {
    copyBytes(valid, start, end, this.valid, this.length)
    const rowCount = end - start
    if (rowCount < MIN_KERNEL_ROW_COUNT) for (let row = start; row < end; row++) this.nulls += 1 - valid[row]
    else {
      const flags = valid.subarray(start, end)
      this.nulls += rowCount - withScratch((scratch) => scratch.kernels.countFlags(scratch.stage(flags), rowCount))
    }
  }

  private copyOffsets(offsets: Int32Array, start: number, end: number): void {
    const shift = this.offsets[this.length] - offsets[start]
    for (let row = start, to = this.length + 1; row < end; row++) this.offsets[to++] = offsets[row + 1] + shift
  }

  private grow(capacity: number): void {
    this.capacity = capacity
    const { allocator, layout } = this
    this.valid = growArray(this.valid, capacity, undefined, allocator)
    if (layout === Layout.Bools) this.bools = growArray(this.bools, capacity, undefined, allocator)
    else if (layout === Layout.Ints) this.ints = growArray(this.ints, capacity * this.words, undefined, allocator)
    else if (layout === Layout.Floats) this.floats = growArray(this.floats, capacity, undefined, allocator)
    else if (layout !== Layout.Struct) {
      this.offsets = growArray(this.offsets === NO_OFFSETS ? NO_INTS : this.offsets, capacity + 1, undefined, allocator)
      this.offsets[0] = 0
    }
  }
}

export function createNullColumn(type: DataType, length: number): Column {
  const builder = new ColumnBuilder(type)
  builder.appendNulls(length)
  return builder.finish()
}
