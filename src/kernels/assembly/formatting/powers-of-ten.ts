const MIN_EXPONENT = -292
const MAX_EXPONENT = 324
/** The largest power of five that 128 bits hold exactly. */
const MAX_EXACT_EXPONENT = 55
/** Each entry is computed when it is first needed, since most data needs few of them. */
const SIGNIFICANDS = memory.data((MAX_EXPONENT - MIN_EXPONENT + 1) * 16, 16)
const BIG_INTEGER_BYTES = 128
const BIG_INTEGER = memory.data(BIG_INTEGER_BYTES, 16)

function multiplyByFive(): void {
  let carry: u64 = 0
  for (let limb = BIG_INTEGER; limb < BIG_INTEGER + BIG_INTEGER_BYTES; limb += 4) {
    carry = u64(load<u32>(limb)) * 5 + (carry >> 32)
    store<u32>(limb, u32(carry))
  }
}

function divideByFive(): void {
  let remainder: u64 = 0
  for (let limb = BIG_INTEGER + BIG_INTEGER_BYTES - 4; limb >= BIG_INTEGER; limb -= 4) {
    const dividend = (remainder << 32) | u64(load<u32>(limb))
    store<u32>(limb, u32(dividend / 5))
    remainder = dividend % 5
  }
}

/** The 64 bits that end `shift` bits below the top of the word at `address`. */
function loadShiftedWord(address: usize, shift: u64): u64 {
  return (load<u64>(address) << shift) | ((load<u64>(address - 8) >> 1) >> (63 - shift))
}

function computeSignificand(entry: usize, exponent: i32): void {
  let topWord = BIG_INTEGER + BIG_INTEGER_BYTES - 8
  memory.fill(BIG_INTEGER, 0, BIG_INTEGER_BYTES)
  // Powers of two do not change the significand, so the start leaves space for all digits of the result.
  store<u64>(exponent < 0 ? topWord : BIG_INTEGER + 16, 1)
  for (let step = 0; step < exponent; step++) multiplyByFive()
  for (let step = 0; step > exponent; step--) divideByFive()
  while (load<u64>(topWord) === 0) topWord -= 8
  const shift = clz(load<u64>(topWord))
  store<u64>(entry, loadShiftedWord(topWord - 8, shift) + u64(exponent < 0 || exponent > MAX_EXACT_EXPONENT))
  store<u64>(entry, loadShiftedWord(topWord, shift), 8)
}

/** The address of the leading 128 bits of `10 ** exponent`, rounded up, with the low word first. */
export function getPowerOfTen(exponent: i32): usize {
  assert(exponent >= MIN_EXPONENT && exponent <= MAX_EXPONENT)
  const entry = SIGNIFICANDS + usize(exponent - MIN_EXPONENT) * 16
  if (load<u64>(entry, 8) === 0) computeSignificand(entry, exponent)
  return entry
}

/** The floor of `log2(10 ** exponent)`. */
export function getBinaryExponent(exponent: i32): i32 {
  return (exponent * 1_741_647) >> 19
}

function multiplyHigh(a: u64, b: u64): u64 {
  const aLow = u64(u32(a))
  const bLow = u64(u32(b))
  const middle = (a >> 32) * bLow + ((aLow * bLow) >> 32)
  return (a >> 32) * (b >> 32) + (middle >> 32) + ((aLow * (b >> 32) + u64(u32(middle))) >> 32)
}

/** The top 64 bits of `factor` times a power from `getPowerOfTen`. The lowest bit is set if the result is inexact. */
export function multiplyRoundToOdd(power: usize, factor: u64): u64 {
  const high = load<u64>(power, 8)
  const lowProduct = inline.always(multiplyHigh(load<u64>(power), factor))
  const middle = high * factor + lowProduct
  return (inline.always(multiplyHigh(high, factor)) + u64(middle < lowProduct)) | u64(middle > 1)
}
