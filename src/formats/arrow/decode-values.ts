import { isUtf8 } from 'node:buffer'
import { castColumn } from '../../columnar/cast.js'
import { createColumnView } from '../../columnar/cast-column.js'
import { Column } from '../../columnar/column.js'
import { writeInt64Product } from '../../columnar/scalars/int64.js'
import { type DataType, getChildFields } from '../../columnar/types.js'
import { MarquetryError } from '../../job/error.js'
import { unpackFlags } from '../encodings/flags.js'
import { widenHalf } from '../encodings/half.js'
import { getInt64 } from '../encodings/int64-array.js'
import { areUtf8 } from '../encodings/text.js'
import type { BodyBuffer } from './body.js'
import { createCorruptArrowError } from './errors.js'

const MAX_BATCH_BYTES = 2 ** 30

/** The rows `[start, end)` of a node. */
export interface IndexRange {
  start: number
  end: number
}

/** Values of `width` bytes each, at an address that any typed array can start at. */
async function readAligned(buffer: BodyBuffer, { start, end }: IndexRange, width: number): Promise<Uint8Array> {
  const bytes = await buffer.slice(start * width, end * width)
  return bytes.byteOffset % Math.min(8, width) === 0 ? bytes : new Uint8Array(bytes)
}

export async function readWords(buffer: BodyBuffer, range: IndexRange, words: number): Promise<Int32Array> {
  const bytes = await readAligned(buffer, range, 4 * words)
  return new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4)
}

/** A byte for each bit. */
export async function readBits(buffer: BodyBuffer, { start, end }: IndexRange): Promise<Uint8Array> {
  const bitmap = await buffer.slice(Math.floor(start / 8), Math.ceil(end / 8))
  const flags = buffer.arena.bytes(end - start)
  unpackFlags(bitmap, start % 8, end - start, flags, 0)
  return flags
}

/** Integers of up to 32 bits as a word each, and wider ones as they are. */
export async function readInts(
  buffer: BodyBuffer,
  range: IndexRange,
  bits: number,
  signed = true,
): Promise<Int32Array> {
  if (bits >= 32) return readWords(buffer, range, bits / 32)
  const { buffer: memory, byteOffset } = await readAligned(buffer, range, bits / 8)
  const Narrow = bits === 8 ? (signed ? Int8Array : Uint8Array) : signed ? Int16Array : Uint16Array
  return new Int32Array(new Narrow(memory as ArrayBuffer, byteOffset, range.end - range.start))
}

/** Offsets, sizes or indices, which may pass 2^31 in the large types. */
export async function readCounts(
  buffer: BodyBuffer,
  range: IndexRange,
  bits: number,
  signed = true,
): Promise<Float64Array> {
  const ints = await readInts(buffer, range, bits, signed)
  if (bits < 64) return new Float64Array(ints)
  const counts = new Float64Array(ints.length / 2)
  for (let i = 0; i < counts.length; i++) counts[i] = getInt64(ints, i)
  return counts
}

/** Sets the column's offsets, rebased to 0, and returns the range of bytes or items that they cover. */
export async function readOffsets(
  column: Column,
  buffer: BodyBuffer,
  range: IndexRange,
  bits: number,
): Promise<IndexRange> {
  const { length } = column
  const words = bits / 32
  const stored = await readWords(buffer, { start: range.start, end: range.end + 1 }, words)
  const [start, end] = [0, length].map((row) => (words === 1 ? stored[row] : getInt64(stored, row)))
  checkBatchSize(end - start)
  column.offsets = buffer.arena.ints(length + 1)
  const size = rebaseOffsets(stored, words, column.offsets)
  if (size < 0 || size !== end - start) throw createCorruptArrowError('the offsets of a column decrease')
  return { start, end }
}

/** Returns the last offset, or -1 if the offsets decrease. Low words suffice, since the offsets span less than 2^31. */
function rebaseOffsets(stored: Int32Array, words: number, offsets: Int32Array): number {
  const first = stored[0]
  let last = 0
  let signs = 0
  for (let row = 0, index = 0; row < offsets.length; row++, index += words) {
    const offset = (stored[index] - first) | 0
    signs |= offset | (offset - last)
    offsets[row] = offset
    last = offset
  }
  return last | (signs >> 31)
}

export function createFixedOffsets(length: number, stride: number): Int32Array {
  if (stride < 0) throw createCorruptArrowError(`a fixed-size type has the negative size ${stride}`)
  checkBatchSize(length * stride)
  const offsets = new Int32Array(length + 1)
  for (let i = 1; i <= length; i++) offsets[i] = i * stride
  return offsets
}

export function checkBatchSize(size: number): number {
  if (size <= MAX_BATCH_BYTES) return size
  throw new MarquetryError('limit', `a slice of an Arrow record batch declares ${size} bytes; the limit is 1 GB`)
}

export async function readFloats(buffer: BodyBuffer, range: IndexRange, width: number): Promise<Float64Array> {
  const { buffer: memory, byteOffset } = await readAligned(buffer, range, width)
  const length = range.end - range.start
  if (width === 8) return new Float64Array(memory, byteOffset, length)
  if (width === 4) return new Float64Array(new Float32Array(memory, byteOffset, length))
  return Float64Array.from(new Uint16Array(memory, byteOffset, length), widenHalf)
}

/** Sets the column's values from signed ones of another number of words. */
export function resizeInts(column: Column, stored: Int32Array, storedWords: number): void {
  const { words, length } = column
  column.ints = words === storedWords ? stored : new Int32Array(length * words)
  if (words === storedWords) return
  const { ints } = column
  const shared = Math.min(words, storedWords)
  for (let row = 0; row < length; row++) {
    for (let word = 0; word < shared; word++) ints[row * words + word] = stored[row * storedWords + word]
    const sign = stored[row * storedWords + shared - 1] >> 31
    for (let word = shared; word < words; word++) ints[row * words + word] = sign
    for (let word = shared; word < storedWords; word++) {
      if (stored[row * storedWords + word] !== sign && !column.isNull(row))
        throw createCorruptArrowError(`a decimal exceeds ${32 * words} bits`)
    }
  }
}

export function convertSecondsToMillis(column: Column): void {
  const ints = new Int32Array(2 * column.length)
  for (let row = 0; row < column.length; row++) {
    const seconds = column.getNumber(row)
    if (column.isNull(row) || (Number.isSafeInteger(seconds) && writeInt64Product(ints, 2 * row, seconds, 1000, 0)))
      continue
    throw new MarquetryError('unsupported', `${column.getBigInt(row)} seconds is beyond the range of a timestamp`)
  }
  column.ints = ints
}

/** Interprets the column's arrays as type `stored`, and casts them to `to`. */
export function castStored(column: Column, stored: DataType, to = column.type): Column {
  return castColumn(createColumnView(column, stored), to, (_, reason) => {
    throw new MarquetryError('data', reason)
  })
}

export function checkUtf8(column: Column): void {
  const { bytes, offsets, length } = column
  if (areUtf8(bytes, offsets, 0, length)) return
  // The slot of a null may hold any bytes.
  for (let row = 0; row < length; row++) {
    if (!column.isNull(row) && !isUtf8(column.getBytes(row))) throw new MarquetryError('data', 'a string is not UTF-8')
  }
}

/** Reads an interval's interleaved components as the fields of a struct. */
export async function readInterval(column: Column, buffer: BodyBuffer, range: IndexRange): Promise<void> {
  const components = getChildFields(column.type).map(({ type }) => new Column(type, column.length))
  const stride = components.reduce((sum, component) => sum + component.words, 0)
  const stored = await readWords(buffer, range, stride)
  let first = 0
  for (const component of components) {
    const { words } = component
    component.ints = Int32Array.from(
      { length: column.length * words },
      (_, i) => stored[Math.floor(i / words) * stride + first + (i % words)],
    )
    first += words
  }
  column.children = components
}
