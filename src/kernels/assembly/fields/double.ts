// Converts decimals to doubles, and applies the float64 rule of docs/types.md: a double preserves a decimal if the
// decimal is its shortest representation, or is what `%.17g` or an exponent format prints for it.
import { FIXED_DECIMALS, NumberForm, ROUND_TRIP_DIGITS, SAFE_DIGITS } from './constants'
import { MAX_U64_DIGITS } from './digits'
import { countIntegerDigits, ScannedNumber } from './number-scanner'
import { getExactPower, getWidePower, MAX_EXACT_POWER, MAX_POWER, MIN_POWER } from './powers'

// A conversion returns the bits of a double's magnitude, or one of these two, which no normal double has.
/** No double preserves the number. */
export const NOT_DOUBLE: u64 = 1
/** It takes arbitrary precision to tell. */
export const UNDECIDED: u64 = 2

/** The smallest significand with more than `SAFE_DIGITS` digits. */
export const MIN_LONG_SIGNIFICAND: u64 = 1000000000000000
const FRACTION_MASK: u64 = (u64(1) << 52) - 1
/** Exceeds the error of the fixed-point quantities below, also when they are multiplied by ten. */
const ERROR_BOUND: i64 = 64

export function isConversionFailure(bits: u64): bool {
  return bits - NOT_DOUBLE <= UNDECIDED - NOT_DOUBLE
}

/**
 * The `surplusFactor` of a number without an exponent: how many units of the 17th digit its last digit is worth, or 0
 * if it does not count as output of `%.17g`.
 */
export function getSurplusFactor(significand: u64, decimalCount: i32): i64 {
  const factor = select<i64>(10, i64(significand < MIN_LONG_SIGNIFICAND * 100), significand < MIN_LONG_SIGNIFICAND * 10)
  return select<i64>(factor, 0, decimalCount > FIXED_DECIMALS)
}

/** Converts the magnitude of a number. An integer counts as preserved if it is a correctly rounded double. */
export function convertToDouble(number: ScannedNumber): u64 {
  const digitCount = number.significantDigits
  const significand = number.significand
  const power = number.power
  if (digitCount <= SAFE_DIGITS && abs(power) <= MAX_EXACT_POWER) {
    const value = f64(i64(significand))
    return reinterpret<u64>(power < 0 ? value / getExactPower(-power) : value * getExactPower(power))
  }
  const integerDigits = countIntegerDigits(number)
  if (integerDigits < MIN_POWER || power > MAX_POWER) return NOT_DOUBLE
  const isFixedPoint = (number.form & (NumberForm.Point | NumberForm.Exponent)) === NumberForm.Point
  if (isFixedPoint && digitCount > ROUND_TRIP_DIGITS) return NOT_DOUBLE
  if (digitCount > MAX_U64_DIGITS || power < MIN_POWER) return UNDECIDED
  let surplusFactor: i64 = 1
  if (isFixedPoint) {
    const isTooLong = digitCount + number.trailingZeros > ROUND_TRIP_DIGITS
    surplusFactor = isTooLong ? 0 : getSurplusFactor(significand, number.scale)
  }
  return roundToDouble(significand, power, i64(load<u8>(number.digitsEnd - 1) & 15), surplusFactor)
}

/**
 * Eisel-Lemire for `significand * 10 ** power`. The bits of the product below the double's last one tell how far the
 * decimal lies from the double. `lastDigit` is the last digit of `significand`, and is not 0.
 */
export function roundToDouble(significand: u64, power: i32, lastDigit: i64, surplusFactor: i64): u64 {
  const factor = inline.always(getWidePower(power))
  const leadingZeros = clz(significand)
  const upper = (significand << leadingZeros) >> 32
  const lower = (significand << leadingZeros) & 0xffffffff
  const factorUpper = factor.high >> 32
  const factorLower = factor.high & 0xffffffff
  const middle = upper * factorLower + ((lower * factorLower) >> 32)
  const cross = lower * factorUpper + (middle & 0xffffffff) + ((upper * u64(factor.low)) >> 32)
  const product = upper * factorUpper + (middle >> 32) + (cross >> 32)
  const shift = 10 + (product >> 63)
  const mantissa = (product + (u64(1) << (shift - 1))) >> shift
  const binaryExponent = i64(factor.exponent) + 1 + i64(shift - leadingZeros)
  // These distances are in units of 2^-32 of `product`.
  const excess = i64(((product - (mantissa << shift)) << 32) | (cross & 0xffffffff))
  const halfUlp = i64(1) << (shift + 31)
  if (u64(binaryExponent + 1073) > 2043 || abs(excess) + ERROR_BOUND >= halfUlp) return UNDECIDED
  const bits = (u64(binaryExponent + 1074) << 52) + mantissa
  if (significand < MIN_LONG_SIGNIFICAND) return bits

  const digitUnit = i64(factor.high >> (32 - leadingZeros))
  // How far the decimal is within the limits for a correctly rounded one, and for one with surplus digits.
  let roundingSlack = (digitUnit >> 1) - abs(excess)
  let surplusSlack = select<i64>((digitUnit >> 1) - abs(excess) * surplusFactor, -halfUlp, surplusFactor !== 0)
  // How far both neighbours with one digit less are outside the interval that rounds to this double.
  const shortestSlack = min(lastDigit * digitUnit - excess, (10 - lastDigit) * digitUnit + excess) - halfUlp
  if (abs(roundingSlack) <= ERROR_BOUND && power <= 0 && binaryExponent + i64(ctz(mantissa)) === i64(power - 1)) {
    // The double is exactly halfway between two decimals, as a widened float32 often is. The shortest is the even one.
    if (surplusFactor === 1) surplusSlack = halfUlp
    if ((lastDigit & 1) === 0) roundingSlack = halfUlp
  }
  if ((bits & FRACTION_MASK) === 0) return surplusSlack > ERROR_BOUND ? bits : UNDECIDED
  const slack = max(surplusSlack, min(roundingSlack, shortestSlack))
  if (slack > ERROR_BOUND) return bits
  return slack < -ERROR_BOUND ? NOT_DOUBLE : UNDECIDED
}
