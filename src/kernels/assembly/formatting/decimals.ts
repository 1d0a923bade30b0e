import { MINUS, POINT, ZERO } from '../characters'
import { copyVectors } from '../memory'
import { TEN_TO_8, writeEightDigits, writeUnsigned } from './integers'

const MAX_DIGITS: usize = 80
/** Space for the digits of a number, after as many zeros as any scale needs. */
const DIGIT_BUFFER = memory.data(2 * 80 + 32, 16)
memory.fill(DIGIT_BUFFER, u8(ZERO), MAX_DIGITS)
const LIMBS = memory.data(32, 16)

/** Where `writeFixedPoint` expects the digits. */
export function getDigitsAddress(): usize {
  return DIGIT_BUFFER + MAX_DIGITS
}

/** Writes the integer at `[getDigitsAddress(), digitsEnd)` divided by `10 ** scale`, where `scale > 0`. */
export function writeFixedPoint(output: usize, digitsEnd: usize, scale: usize): usize {
  const fraction = digitsEnd - scale
  const integer = min(getDigitsAddress(), fraction - 1)
  const point = output + fraction - integer
  inline.always(copyVectors(output, integer, fraction - integer))
  store<u8>(point, POINT)
  inline.always(copyVectors(point + 1, fraction, scale))
  return point + 1 + scale
}

/** Writes the unsigned integer in the first `limbCount` 32-bit words of `LIMBS`, which it overwrites. */
function writeLimbs(output: usize, limbCount: usize): usize {
  while (limbCount > 2 && load<u32>(LIMBS + 4 * limbCount - 4) === 0) limbCount--
  if (limbCount === 2) return writeUnsigned(output, load<u64>(LIMBS))
  let remainder: u64 = 0
  for (let limb = LIMBS + 4 * limbCount - 4; limb >= LIMBS; limb -= 4) {
    const dividend = (remainder << 32) | u64(load<u32>(limb))
    store<u32>(limb, u32(dividend / TEN_TO_8))
    remainder = dividend % TEN_TO_8
  }
  return writeEightDigits(writeLimbs(output, limbCount), u32(remainder))
}

/** `value` is the address of the unscaled integer: 2, 4 or 8 words in two's complement. */
export function writeDecimal(output: usize, value: usize, wordCount: usize, scale: i32): usize {
  const signMask = load<i64>(value + 4 * wordCount - 8) >> 63
  let carry = signMask & 1
  for (let offset: usize = 0; offset < 4 * wordCount; offset += 8) {
    const magnitude = (load<i64>(value + offset) ^ signMask) + carry
    store<i64>(LIMBS + offset, magnitude)
    carry &= i64(magnitude === 0)
  }
  store<u8>(output, MINUS)
  output += usize(signMask & 1)
  if (scale <= 0) return writeLimbs(output, wordCount)
  assert(usize(scale) < MAX_DIGITS)
  return writeFixedPoint(output, writeLimbs(getDigitsAddress(), wordCount), usize(scale))
}
