import { toDataView } from '../../../columnar/arrays.js'
import type { ColumnBuilder } from '../../../columnar/builder.js'
import { Layout } from '../../../columnar/column.js'
import { MarquetryError } from '../../../job/error.js'
import type { Kernels } from '../../../kernels/instance.js'
import { widenHalf } from '../../encodings/half.js'
import type { ByteCursor } from '../../encodings/varint.js'
import { Physical, type SchemaElement } from '../metadata.js'
import { createShortPageError } from './hybrid.js'

const LENGTH_BYTES = 4
const STORED_BYTES: Record<number, number> = {
  [Physical.Int32]: 4,
  [Physical.Int64]: 8,
  [Physical.Int96]: 12,
  [Physical.Float]: 4,
  [Physical.Double]: 8,
}

/** Thrown for an INT96 value that is too far from 1970 for nanoseconds, or too fine for microseconds. */
export class TimeUnitMismatch {}

/** The size of each PLAIN value, or 0 for booleans and where it varies. */
export function getStoredBytes({ type = -1, typeLength = 0 }: SchemaElement): number {
  return type === Physical.FixedLenByteArray ? typeLength : (STORED_BYTES[type] ?? 0)
}

/** Moves the cursor past `valueCount` PLAIN values of any type but boolean, and returns the address of the first. */
export function skipPlain(kernels: Kernels, cursor: ByteCursor, valueCount: number, storedBytes: number): number {
  const address = cursor.bytes.byteOffset + cursor.position
  const byteCount =
    storedBytes > 0 ? valueCount * storedBytes : kernels.measureByteArrays(address, cursor.remaining, valueCount)
  if (byteCount < 0 || byteCount > cursor.remaining) throw createShortPageError()
  cursor.position += byteCount
  return address
}

/** Appends those values, leaving the builder's validity unset. The cursor's bytes and the builder are in linear memory. */
export function readPlain(
  kernels: Kernels,
  cursor: ByteCursor,
  valueCount: number,
  element: SchemaElement,
  builder: ColumnBuilder,
): void {
  const storedBytes = getStoredBytes(element)
  const start = cursor.position
  const source = skipPlain(kernels, cursor, valueCount, storedBytes)
  builder.reserve(valueCount)
  if (valueCount === 0) return
  if (builder.layout === Layout.Bytes)
    readBytes(kernels, source, cursor.position - start, valueCount, storedBytes, builder)
  else if (builder.layout === Layout.Ints) readIntegers(kernels, source, valueCount, element, builder)
  else if (storedBytes === 2) readHalfFloats(cursor.bytes.subarray(start, cursor.position), builder)
  else {
    const target = builder.floats.byteOffset + 8 * builder.length
    if (storedBytes === 8) kernels.copyMemory(target, source, 8 * valueCount)
    else kernels.widenFloats(source, valueCount, target)
  }
  builder.length += valueCount
}

function readBytes(
  kernels: Kernels,
  source: number,
  sourceBytes: number,
  valueCount: number,
  storedBytes: number,
  { data, offsets, length }: ColumnBuilder,
): void {
  const dataBytes = storedBytes > 0 ? sourceBytes : sourceBytes - LENGTH_BYTES * valueCount
  const target = data.reserveAddress(dataBytes)
  const firstOffset = offsets.byteOffset + 4 * length
  if (storedBytes === 0) kernels.readByteArrays(source, valueCount, data.bytes.byteOffset, firstOffset)
  else {
    kernels.copyMemory(target, source, dataBytes)
    kernels.appendFixedOffsets(firstOffset, valueCount, storedBytes)
  }
  data.length += dataBytes
}

function readHalfFloats(bytes: Uint8Array, { floats, length }: ColumnBuilder): void {
  const view = toDataView(bytes)
  for (let index = 0; 2 * index < bytes.length; index++)
    floats[length + index] = widenHalf(view.getUint16(2 * index, true))
}

function readIntegers(
  kernels: Kernels,
  source: number,
  valueCount: number,
  element: SchemaElement,
  { type, ints, words, length }: ColumnBuilder,
): void {
  const storedBytes = getStoredBytes(element)
  const valueBytes = 4 * words
  const target = ints.byteOffset + valueBytes * length
  if (element.type === Physical.Int96) {
    const isNanos = type.kind === 'timestamp' && type.unit === 'ns'
    if (!kernels.readInt96Timestamps(source, valueCount, isNanos, target)) throw new TimeUnitMismatch()
  } else if (element.type !== Physical.Int32 && element.type !== Physical.Int64) {
    if (kernels.readPlainDecimals(source, storedBytes, valueCount, target, valueBytes) < 0)
      throw new MarquetryError('data', 'a decimal has more digits than its type allows')
  } else if (storedBytes === valueBytes) kernels.copyMemory(target, source, valueBytes * valueCount)
  else kernels.widenIntegers(source, storedBytes, valueCount, target, valueBytes)
}
