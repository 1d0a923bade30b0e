// "Decimal Columns" in the ORC specification: each value is a zigzag varint of up to 128 bits, with its own scale.
import { getVarintLength, readVarint } from '../../encodings/varint'
import { setConsumedBytes } from './stream'

const MAX_SCALE_DIFFERENCE: i64 = 76
const MAX_VARINT_LENGTH: usize = 19
const LOW_HALF: u64 = 0xffffffff

/** The two halves of the current value. */
let low: u64 = 0
let high: u64 = 0

/**
 * Brings each value to `scale`, and stores it in `width` bytes, 8 or 16. Returns false if a value would be rounded, if its
 * magnitude exceeds `maxLow` and `maxHigh`, or if the input ends, which `getOrcConsumedBytes` then exceeds.
 */
export function decodeOrcDecimals(
  source: usize,
  byteCount: usize,
  scales: usize,
  count: u32,
  scale: i32,
  maxLow: u64,
  maxHigh: u64,
  isSigned: bool,
  width: u32,
  target: usize,
): bool {
  let offset: usize = 0
  let index: u32 = 0
  for (; index < count; index++) {
    const length = inline.always(readWideVarint(source + offset))
    // A varint that passes the end is truncated, whatever the padding holds.
    offset += length === 0 ? MAX_VARINT_LENGTH : length
    if (length === 0 || offset > byteCount) break
    const isNegative = low & 1
    low = ((low >> 1) | (high << 63)) + isNegative
    high = (high >> 1) + (isNegative & u64(low === 0))
    const difference = i64(scale) - load<i64>(scales + (index << 3))
    if (difference !== 0 && !rescale(difference)) break
    if (high > maxHigh || (high === maxHigh && low > maxLow) || (!isSigned && isNegative !== 0)) break
    const signs = -isNegative
    store<u64>(target + index * width, (low ^ signs) - signs)
    if (width > 8) store<u64>(target + index * width, (high ^ signs) + (isNegative & u64(low === 0)), 8)
  }
  setConsumedBytes(offset)
  return index === count
}

/** Returns the varint's length, or 0 if it has more than 128 bits. */
function readWideVarint(source: usize): usize {
  const length = inline.always(getVarintLength(source))
  high = 0
  if (length > 9) return readLongVarint(source)
  low = inline.always(readVarint(source, length))
  return length
}

/** The first 9 bytes hold 63 bits, and the next 10 up to 65. */
function readLongVarint(source: usize): usize {
  const restLength = min<usize>(getVarintLength(source + 9), 10)
  const rest = readVarint(source + 9, min<usize>(restLength, 9))
  const lastByte: u64 = restLength === 10 ? load<u8>(source, 18) : 0
  low = readVarint(source, 9) | (rest << 63)
  high = (rest >> 1) | (lastByte << 62)
  return lastByte > 3 ? 0 : 9 + restLength
}

function rescale(difference: i64): bool {
  if (difference < -MAX_SCALE_DIFFERENCE || difference > MAX_SCALE_DIFFERENCE) return false
  for (let step: i64 = 0; step < difference; step++) {
    // Ten times 2^124 has more than 38 digits.
    if (high >> 60 !== 0) return false
    high = high * 10 + (((low >> 32) * 10 + (((low & LOW_HALF) * 10) >> 32)) >> 32)
    low *= 10
  }
  for (let step = difference; step < 0; step++) {
    const upper = ((high % 10) << 32) | (low >> 32)
    const lower = ((upper % 10) << 32) | (low & LOW_HALF)
    if (lower % 10 !== 0) return false
    high /= 10
    low = ((upper / 10) << 32) | (lower / 10)
  }
  return true
}
