// The Schubfach algorithm: Raffaello Giulietti, "The Schubfach way to render doubles".
import { getBinaryExponent, getPowerOfTen, multiplyRoundToOdd } from './powers-of-ten'

/** The value `digits * 10 ** exponent`. `digits` may end in zeros. */
@unmanaged
export class ShortestDecimal {
  digits: u64 = 0
  exponent: i32 = 0
}

const RESULT_ADDRESS = memory.data(16, 16)
/** The one float32 whose shortest decimal, 7.038531e-26, rounds to its neighbour when it is parsed through a double. */
const DOUBLE_ROUNDING_BITS: u32 = 0x15ae43fd

function setResult(digits: u64, exponent: i32): ShortestDecimal {
  const result = changetype<ShortestDecimal>(RESULT_ADDRESS)
  result.digits = digits
  result.exponent = exponent
  return result
}

/** Like `multiplyRoundToOdd`. The factors of a float32 are below 2^32, and need only 64 bits of the power. */
function scale(power: usize, factor: u64, isFloat32: bool): u64 {
  if (!isFloat32) return inline.always(multiplyRoundToOdd(power, factor))
  const significand = load<u64>(power, 8) + u64(load<u64>(power) !== 0)
  const product = (significand >> 32) * factor + ((u64(u32(significand)) * factor) >> 32)
  return (product >> 32) | u64(u32(product) > 1)
}

/** The decimal with the fewest digits, and of those the nearest, that rounds to `significand * 2 ** binaryExponent`. */
function findShortest(significand: u64, binaryExponent: i32, isLowerGapHalved: bool, isFloat32: bool): ShortestDecimal {
  // The floor of the base-10 logarithm of the rounding interval's width.
  const exponent = (binaryExponent * 1_262_611 - (isLowerGapHalved ? 524_031 : 0)) >> 22
  const shift = u64(binaryExponent + getBinaryExponent(-exponent) + 1)
  const power = inline.always(getPowerOfTen(-exponent))
  // These are in quarters of the last digit. The interval of an odd significand excludes its bounds.
  const quarters = 4 * significand
  const isOdd = significand & 1
  const lower = inline.always(scale(power, (quarters - 2 + u64(isLowerGapHalved)) << shift, isFloat32)) + isOdd
  const value = inline.always(scale(power, quarters << shift, isFloat32))
  const upper = inline.always(scale(power, (quarters + 2) << shift, isFloat32)) - isOdd

  const digits = value >> 2
  const isFloorInside = lower <= 4 * digits
  const isCeilingInside = 4 * digits + 4 <= upper
  const isCeilingNearer = (value & 3) + ((digits | u64(isFloat32)) & 1) > 2
  const nearest = digits + u64(select<bool>(isCeilingNearer, isCeilingInside, isFloorInside === isCeilingInside))
  // The interval holds at most one multiple of ten. Selects avoid branches that random digits would mispredict.
  const multipleOfTen = (upper / 40) * 10
  return setResult(
    select<u64>(multipleOfTen, nearest, (i32(4 * multipleOfTen >= lower) & i32(digits >= 10)) !== 0),
    exponent,
  )
}

/** `magnitude` is finite and positive. */
export function findShortestFloat64(magnitude: f64): ShortestDecimal {
  const bits = reinterpret<u64>(magnitude)
  const fraction = bits & ((u64(1) << 52) - 1)
  const biasedExponent = i32(bits >> 52)
  const significand = fraction | (u64(biasedExponent !== 0) << 52)
  return inline.always(
    findShortest(significand, max(biasedExponent, 1) - 1075, fraction === 0 && biasedExponent > 1, false),
  )
}

/** `magnitude` is finite and positive. A tie rounds up, as in JavaScript's `toPrecision`. */
export function findShortestFloat32(magnitude: f32): ShortestDecimal {
  const bits = reinterpret<u32>(magnitude)
  if (bits === DOUBLE_ROUNDING_BITS) return setResult(70_385_307, -33)
  const fraction = bits & ((1 << 23) - 1)
  const biasedExponent = i32(bits >> 23)
  const significand = u64(fraction | (u32(biasedExponent !== 0) << 23))
  return inline.always(
    findShortest(significand, max(biasedExponent, 1) - 150, fraction === 0 && biasedExponent > 1, true),
  )
}
