/** Every number of this many digits fits a u64. */
export const MAX_U64_DIGITS = 19
/** Multiplied into a 16-bit lane that holds two digits, this leaves their value in its high byte. */
export const PAIR_WEIGHTS: i16 = 0x0a01
/** The 16-bit weights (100, 1) and (10000, 1). */
export const QUAD_WEIGHTS = 0x00010064
export const OCTET_WEIGHTS = 0x00012710

/** The weight of the digits that precede a vector of 16. */
export const VECTOR_POWER: u64 = 10000000000000000

const INTEGER_POWERS = memory.data((MAX_U64_DIGITS + 1) * 8, 8)

function initializeIntegerPowers(): void {
  let power: u64 = 1
  for (let exponent = 0; exponent <= MAX_U64_DIGITS; exponent++) {
    store<u64>(INTEGER_POWERS + exponent * 8, power)
    power *= 10
  }
}
initializeIntegerPowers()

/** `10 ** exponent`, for an `exponent` of at most 19. */
export function getIntegerPower(exponent: usize): u64 {
  return load<u64>(exponent << 3, INTEGER_POWERS)
}

/** Zero has no digits. */
export function countDigits(value: u64): i32 {
  let digitCount = 0
  while (digitCount <= MAX_U64_DIGITS && value >= getIntegerPower(digitCount)) digitCount++
  return digitCount
}

/** The value of the 1 to 8 digits at `start`. */
export function parseShortDigits(start: usize, digitCount: usize): u64 {
  const digits = (load<u64>(start) & 0x0f0f0f0f0f0f0f0f) << u64(64 - (digitCount << 3))
  const pairs = ((digits * 0x0a01) >> 8) & 0x00ff00ff00ff00ff
  const quads = ((pairs * 0x00640001) >> 16) & 0x0000ffff0000ffff
  return (quads * 0x0000271000000001) >> 32
}

/** Appends the digits in `[start, end)` to `value`, modulo 2^64. */
export function appendDigits(value: u64, start: usize, end: usize): u64 {
  for (let at = start; at < end; at += 8) {
    const digitCount = min<usize>(end - at, 8)
    value = value * getIntegerPower(digitCount) + inline.always(parseShortDigits(at, digitCount))
  }
  return value
}

/** The value of 16 digits from 0 to 9. The weights are splats of the constants above, which the caller pins. */
export function combineDigits(digits: v128, pairWeights: v128, quadWeights: v128, octetWeights: v128): u64 {
  const pairs = i16x8.shr_u(i16x8.mul(digits, pairWeights), 8)
  const quads = i32x4.dot_i16x8_s(pairs, quadWeights)
  const octets = u64(i64x2.extract_lane(i32x4.dot_i16x8_s(i16x8.narrow_i32x4_u(quads, quads), octetWeights), 0))
  return (octets & 0xffffffff) * 100000000 + (octets >> 32)
}
