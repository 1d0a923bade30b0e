// PLAIN values whose decoding is more than a copy.
import { readBigEndian } from '../encodings/big-endian'
import { copyBytes } from '../memory'
import { OUT_OF_RANGE, TRUNCATED } from './status'

const LENGTH_BYTES: u32 = 4
const INT96_BYTES: u32 = 12
const EPOCH_JULIAN_DAY: i64 = 2440588
const MICROS_PER_DAY: i64 = 86400000000
const NANOS_PER_MICRO: i64 = 1000

/** The size of `valueCount` BYTE_ARRAY values with their lengths, or a status if that exceeds `sourceBytes`. */
export function measureByteArrays(source: usize, sourceBytes: u32, valueCount: u32): i32 {
  let offset: u64 = 0
  for (; valueCount > 0 && offset <= u64(sourceBytes); valueCount--)
    offset += u64(load<u32>(source + usize(offset))) + LENGTH_BYTES
  return offset > u64(sourceBytes) ? TRUNCATED : i32(offset)
}

/** Copies measured BYTE_ARRAY values to `data`, from the offset at `offsets` on, and writes the offset after each. */
export function readByteArrays(source: usize, valueCount: u32, data: usize, offsets: usize): void {
  let offset = load<u32>(offsets)
  for (const end = offsets + (valueCount << 2); offsets < end; offsets += 4) {
    const length = load<u32>(source)
    inline.always(copyBytes(data + offset, source + LENGTH_BYTES, length))
    source += LENGTH_BYTES + length
    offset += length
    store<u32>(offsets, offset, 4)
  }
}

/** Continues `offsets` for values of one length. */
export function appendFixedOffsets(offsets: usize, valueCount: u32, valueBytes: u32): void {
  for (let index: u32 = 0; index < valueCount; index++)
    store<u32>(offsets + (index << 2), load<u32>(offsets + (index << 2)) + valueBytes, 4)
}

export function widenFloats(source: usize, valueCount: u32, target: usize): void {
  for (let index: u32 = 0; index < valueCount; index += 2)
    v128.store(target + (index << 3), f64x2.promote_low_f32x4(v128.load64_zero(source + (index << 2))))
}

/** Sign-extends integers of 4 or 8 bytes to a multiple of 8. */
export function widenIntegers(source: usize, sourceBytes: u32, valueCount: u32, target: usize, targetBytes: u32): void {
  for (; valueCount > 0; valueCount--, source += sourceBytes, target += targetBytes) {
    const value = sourceBytes === 4 ? i64(load<i32>(source)) : load<i64>(source)
    store<i64>(target, value)
    for (let offset: u32 = 8; offset < targetBytes; offset += 8) store<i64>(target + offset, value >> 63)
  }
}

/** Reads big-endian decimals of `sourceBytes` each, or measured BYTE_ARRAY ones if that is 0. Returns 0 or a status. */
export function readPlainDecimals(
  source: usize,
  sourceBytes: u32,
  valueCount: u32,
  target: usize,
  targetBytes: u32,
): i32 {
  for (; valueCount > 0; valueCount--, target += targetBytes) {
    const length = sourceBytes === 0 ? load<u32>(source) : sourceBytes
    if (sourceBytes === 0) source += LENGTH_BYTES
    if (!inline.always(readBigEndian(source, length, target, targetBytes))) return OUT_OF_RANGE
    source += length
  }
  return 0
}

/**
 * INT96 has nanoseconds within the day, then a Julian day number. Returns false for a value that is too far from 1970
 * for nanoseconds, or too fine for microseconds. Microseconds wrap, which undoes the overflow with which Spark writes
 * its most distant times.
 */
export function readInt96Timestamps(source: usize, valueCount: u32, isNanos: bool, target: usize): bool {
  for (; valueCount > 0; valueCount--, source += INT96_BYTES, target += 8) {
    const nanos = load<i64>(source)
    const day = i64(load<i32>(source, 8)) - EPOCH_JULIAN_DAY
    if (isNanos) {
      const ticks = day * MICROS_PER_DAY * NANOS_PER_MICRO + nanos
      // A result that wrapped is at least 2^64 from the approximate one.
      if (abs(f64(day) * f64(MICROS_PER_DAY * NANOS_PER_MICRO) + f64(nanos) - f64(ticks)) > 1e18) return false
      store<i64>(target, ticks)
    } else {
      if (nanos % NANOS_PER_MICRO !== 0) return false
      store<i64>(target, day * MICROS_PER_DAY + nanos / NANOS_PER_MICRO)
    }
  }
  return true
}
