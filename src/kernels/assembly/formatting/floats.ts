import { EIGHT_ZEROS, INFINITY_WORD, LOWER_E, MINUS, NAN_WORD, PLUS, POINT, ZERO } from '../characters'
import { getDigitsAddress, writeFixedPoint } from './decimals'
import {
  getEightDigits,
  getFourDigits,
  TEN_TO_8,
  writeLeadingDigits,
  writeLeadingQuad,
  writeUnsigned,
} from './integers'
import { getBinaryExponent, getPowerOfTen, multiplyRoundToOdd } from './powers-of-ten'
import { findShortestFloat32, findShortestFloat64, ShortestDecimal } from './shortest-decimal'

/** The decimal exponents that JavaScript writes without `e`. */
const MIN_FIXED_EXPONENT = -6
const MAX_FIXED_EXPONENT = 20

function writeSign(output: usize, value: f64): usize {
  store<u8>(output, MINUS)
  return output + usize(reinterpret<u64>(value) >> 63)
}

/** Adding this rounds a smaller double to an integer, which is then the low bits of the sum. */
const TWO_TO_52: f64 = 4_503_599_627_370_496

function getRoundedInteger(biasedSum: f64): u64 {
  return (reinterpret<u64>(biasedSum) << 12) >> 12
}

/** Writes `scaled / 1e4`, with one to four decimals. */
function writeFourDecimals(output: usize, scaled: u64): usize {
  const integer = scaled / 10_000
  output = integer < 10_000 ? inline.always(writeLeadingQuad(output, u32(integer))) : writeUnsigned(output, integer)
  const fraction = getFourDigits(u32(scaled - integer * 10_000))
  store<u8>(output, POINT)
  store<u32>(output, fraction, 1)
  return output + 5 - usize(clz((fraction & 0x0f0f_0f0f) | 1) >> 3)
}

/** Writes `scaled / 1e8`, with one to eight decimals. */
function writeEightDecimals(output: usize, scaled: u64): usize {
  const integer = scaled / TEN_TO_8
  output = inline.always(writeLeadingDigits(output, u32(integer)))
  const fraction = inline.always(getEightDigits(u32(scaled - integer * TEN_TO_8)))
  store<u8>(output, POINT)
  store<u64>(output, fraction, 1)
  return output + 9 - usize(clz((fraction ^ EIGHT_ZEROS) | 1) >> 3)
}

function writeShortestDecimal(output: usize, decimal: ShortestDecimal): usize {
  const digits = getDigitsAddress()
  let digitsEnd = writeUnsigned(digits, decimal.digits)
  const exponent = decimal.exponent + i32(digitsEnd - digits) - 1
  const zeros = i8x16.splat(i8(ZERO))
  digitsEnd -= clz((u32(i8x16.bitmask(i8x16.ne(v128.load(digitsEnd - 16), zeros))) << 16) | 0x8000)
  const digitCount = i32(digitsEnd - digits)
  if (exponent >= MIN_FIXED_EXPONENT && exponent <= MAX_FIXED_EXPONENT) {
    if (exponent + 1 >= digitCount) {
      v128.store(digitsEnd, zeros)
      v128.store(digitsEnd, zeros, 16)
    }
    const scale = max(digitCount - exponent - 1, 1)
    return inline.always(writeFixedPoint(output, digits + usize(exponent + 1 + scale), usize(scale)))
  }
  store<u8>(output, load<u8>(digits))
  output = digitCount === 1 ? output + 1 : writeFixedPoint(output, digitsEnd, usize(digitCount - 1))
  store<u8>(output, LOWER_E)
  store<u8>(output, exponent < 0 ? MINUS : PLUS, 1)
  return writeLeadingDigits(output + 2, u32(abs(exponent)))
}

/** Writes the shortest text that parses to the finite `value`, as JavaScript does, but with `.0` after an integer. */
export function writeFloat64(output: usize, value: f64): usize {
  output = writeSign(output, value)
  const magnitude = abs(value)
  // No two decimals of up to 15 digits share a double, so one that divides back to the value is its shortest form.
  const biasedSum = magnitude * 1e4 + TWO_TO_52
  if (magnitude < 1e11 && (biasedSum - TWO_TO_52) / 1e4 === magnitude)
    return inline.always(writeFourDecimals(output, getRoundedInteger(biasedSum)))
  return writeLongMagnitude(output, magnitude)
}

function writeLongMagnitude(output: usize, magnitude: f64): usize {
  const biasedSum = magnitude * 1e8 + TWO_TO_52
  if (magnitude >= 1e-6 && magnitude < 1e7 && (biasedSum - TWO_TO_52) / 1e8 === magnitude)
    return writeEightDecimals(output, getRoundedInteger(biasedSum))
  return writeShortestDecimal(output, findShortestFloat64(magnitude))
}

/** `value` is a finite float32, widened. */
export function writeFloat32(output: usize, value: f64): usize {
  output = writeSign(output, value)
  if (value === 0) return writeFourDecimals(output, 0)
  return writeShortestDecimal(output, findShortestFloat32(f32(abs(value))))
}

export function writeNonFinite(output: usize, value: f64): usize {
  if (isNaN(value)) {
    store<u32>(output, NAN_WORD)
    return output + 3
  }
  output = writeSign(output, value)
  store<u64>(output, INFINITY_WORD)
  return output + 8
}

/** The double that the shortest text of a widened float32 parses to: 0.1 for 0.10000000149011612. */
export function shortenFloat32(value: f64): f64 {
  const magnitude = f32(abs(value))
  if (magnitude === 0 || !isFinite(magnitude)) return value
  const decimal = findShortestFloat32(magnitude)
  const shift = clz(decimal.digits) - 1
  const significand = multiplyRoundToOdd(getPowerOfTen(decimal.exponent), decimal.digits << shift)
  const binaryExponent = getBinaryExponent(decimal.exponent) + 1 - i32(shift)
  return copysign(f64(i64(significand)) * reinterpret<f64>(u64(binaryExponent + 1023) << 52), value)
}

export function shortenFloat32Values(source: usize, count: usize, target: usize): void {
  for (let offset: usize = 0; offset < 8 * count; offset += 8)
    store<f64>(target + offset, shortenFloat32(load<f64>(source + offset)))
}
