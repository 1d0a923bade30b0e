// Converts scanned numbers to integers and unscaled decimals in two's complement.
import { isDigit, loadByte, ZERO } from '../characters'
import { getIntegerPower, MAX_U64_DIGITS } from './digits'
import { countIntegerDigits, ScannedNumber } from './number-scanner'

const WIDE_INTEGER = memory.data(16, 16)

/** The magnitude of an integer of at most 19 digits. */
export function getMagnitude(number: ScannedNumber): u64 {
  return number.significand * getIntegerPower(number.power)
}

/** Whether the number is an integer that int64 holds. */
export function isInt64(number: ScannedNumber): bool {
  if (number.power < 0 || countIntegerDigits(number) > MAX_U64_DIGITS) return false
  return getMagnitude(number) <= u64(i64.MAX_VALUE) + u64(number.isNegative)
}

/** Stores 8 bytes if `bitWidth` is 64, and otherwise 4. Returns false if the type would change the number. */
export function storeInteger(number: ScannedNumber, target: usize, bitWidth: i32, isSigned: bool): bool {
  const digitCount = countIntegerDigits(number)
  if (number.power < 0 || digitCount > MAX_U64_DIGITS + 1) return false
  let magnitude: u64 = 0
  if (digitCount <= MAX_U64_DIGITS) magnitude = getMagnitude(number)
  else {
    storeWideMagnitude(number, WIDE_INTEGER, 16, digitCount)
    if (load<u64>(WIDE_INTEGER, 8) !== 0) return false
    magnitude = load<u64>(WIDE_INTEGER)
  }
  let maxMagnitude = u64.MAX_VALUE >> u64(64 - bitWidth + i32(isSigned))
  if (number.isNegative) maxMagnitude = isSigned ? maxMagnitude + 1 : 0
  const value = number.isNegative ? 0 - magnitude : magnitude
  if (bitWidth === 64) store<u64>(target, value)
  else store<u32>(target, u32(value))
  return magnitude <= maxMagnitude
}

/** The size of an unscaled decimal in a column. */
export function getDecimalBytes(precision: i32): usize {
  return precision <= 18 ? 8 : precision <= 38 ? 16 : 32
}

/** Stores the number times `10 ** scale`. Returns false if `decimal(precision, scale)` would change it. */
export function storeDecimal(number: ScannedNumber, target: usize, precision: i32, scale: i32): bool {
  const byteCount = getDecimalBytes(precision)
  const isZero = number.significantDigits === 0
  const digitCount = isZero ? 0 : countIntegerDigits(number) + scale
  const power = isZero ? 0 : number.power + scale
  if (power < 0 || digitCount > precision) return false
  if (digitCount > MAX_U64_DIGITS) storeWideMagnitude(number, target, byteCount, digitCount)
  else {
    store<u64>(target, number.significand * getIntegerPower(power))
    for (let offset: usize = 8; offset < byteCount; offset += 8) store<u64>(target + offset, 0)
  }
  if (number.isNegative) negateWide(target, byteCount)
  return true
}

/** Stores the significant digits, padded with zeros to `digitCount` digits, which must fit `byteCount` bytes. */
function storeWideMagnitude(number: ScannedNumber, target: usize, byteCount: usize, digitCount: i32): void {
  for (let offset: usize = 0; offset < byteCount; offset += 8) store<u64>(target + offset, 0)
  const end = number.digitsEnd
  let at = number.digitsStart
  for (let remaining = digitCount; remaining > 0; remaining -= 9) {
    const groupDigits = min(remaining, 9)
    let carry: u64 = 0
    for (let index = 0; index < groupDigits; index++) {
      if (at < end && !isDigit(loadByte(at))) at++
      carry = carry * 10 + (at < end ? loadByte(at++) - ZERO : 0)
    }
    for (let offset: usize = 0; offset < byteCount; offset += 4) {
      carry += u64(load<u32>(target + offset)) * getIntegerPower(groupDigits)
      store<u32>(target + offset, u32(carry))
      carry >>= 32
    }
  }
}

function negateWide(target: usize, byteCount: usize): void {
  let carry: u64 = 1
  for (let offset: usize = 0; offset < byteCount; offset += 8) {
    const word = ~load<u64>(target + offset) + carry
    store<u64>(target + offset, word)
    carry &= u64(word === 0)
  }
}
