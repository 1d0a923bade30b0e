// Values packed from the low bit of each byte.

/** Up to this width, a value at any bit offset lies within one 32-bit lane. */
const MAX_LANE_BITS: u32 = 25

/** The `bitWidth` bits, at most 64, from bit `bitOffset` of `source` on. It reads up to nine bytes. */
export function loadBits(source: usize, bitOffset: u64, bitWidth: u32): u64 {
  const address = source + usize(bitOffset >> 3)
  const shift = bitOffset & 7
  const word = (load<u64>(address) >> shift) | ((u64(load<u8>(address, 8)) << 56) << (8 - shift))
  return bitWidth === 0 ? 0 : word & (u64.MAX_VALUE >> u64(64 - bitWidth))
}

/** For each lane, the indices of the four bytes that hold the value at its bit offset. */
function getLaneBytes(bitOffsets: v128): v128 {
  return i32x4.add(i32x4.mul(i32x4.shr_u(bitOffsets, 3), i32x4.splat(0x01010101)), i32x4.splat(0x03020100))
}

/** Lanes cannot be shifted by different amounts, so these factors move each lane's value up to bit 7. */
function getLaneFactors(bitOffsets: v128): v128 {
  const indices = v128.or(v128.and(bitOffsets, i32x4.splat(7)), i32x4.splat(0xffffff00))
  return i8x16.swizzle(i64x2.splat(0x0102040810204080), indices)
}

/** Expands `valueCount` values of up to 32 bits to i32, and returns the greatest. `firstBit` is below 8. */
export function unpackWords(source: usize, firstBit: u32, bitWidth: u32, valueCount: u32, target: usize): u32 {
  let maximum: u32 = 0
  if (bitWidth <= MAX_LANE_BITS && valueCount >= 8) {
    const laneOffsets = i32x4.mul(i32x4(0, 1, 2, 3), i32x4.splat(bitWidth))
    const secondBit = firstBit + (bitWidth << 2)
    const firstOffsets = i32x4.add(laneOffsets, i32x4.splat(firstBit))
    const secondOffsets = i32x4.add(laneOffsets, i32x4.splat(secondBit & 7))
    const firstBytes = inline.always(getLaneBytes(firstOffsets))
    const secondBytes = inline.always(getLaneBytes(secondOffsets))
    const firstFactors = inline.always(getLaneFactors(firstOffsets))
    const secondFactors = inline.always(getLaneFactors(secondOffsets))
    const mask = i32x4.splat((1 << bitWidth) - 1)
    let maxima = i32x4.splat(0)
    for (; valueCount >= 8; valueCount -= 8, source += bitWidth, target += 32) {
      const firstLanes = i8x16.swizzle(v128.load(source), firstBytes)
      const secondLanes = i8x16.swizzle(v128.load(source + (secondBit >> 3)), secondBytes)
      const first = v128.and(i32x4.shr_u(i32x4.mul(firstLanes, firstFactors), 7), mask)
      const second = v128.and(i32x4.shr_u(i32x4.mul(secondLanes, secondFactors), 7), mask)
      v128.store(target, first)
      v128.store(target, second, 16)
      maxima = i32x4.max_u(maxima, i32x4.max_u(first, second))
    }
    maxima = i32x4.max_u(maxima, i32x4.shuffle(maxima, maxima, 2, 3, 0, 1))
    maximum = max<u32>(i32x4.extract_lane(maxima, 0), i32x4.extract_lane(maxima, 1))
  }
  for (let index: u32 = 0; index < valueCount; index++) {
    const value = u32(inline.always(loadBits(source, u64(firstBit) + u64(index) * u64(bitWidth), bitWidth)))
    store<u32>(target + (index << 2), value)
    maximum = max(maximum, value)
  }
  return maximum
}
