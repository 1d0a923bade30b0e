// Parquet and Arrow store flags as bits, from the low bit of each byte. A column gives each flag a byte.
import { loadPrefixMask, pinVector } from '../vectors'

/** Writes `ceil(flagCount / 8)` bytes, the last padded with zeros. */
export function packFlags(flags: usize, flagCount: u32, target: usize): void {
  for (let index: u32 = 0; index < flagCount; index += 16, target += 2) {
    const mask = inline.always(loadPrefixMask(min<u32>(flagCount - index, 16)))
    store<u16>(target, i8x16.bitmask(v128.and(i8x16.neg(v128.load(flags + index)), mask)))
  }
}

/** Expands `flagCount` bits, from bit `firstBit` of `packed` on. */
export function unpackFlags(packed: usize, firstBit: u32, flagCount: u32, target: usize): void {
  const byteIndices = pinVector(i8x16(0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1))
  const bitMasks = pinVector(i64x2.splat(0x8040201008040201))
  const ones = pinVector(i8x16.splat(1))
  packed += firstBit >> 3
  for (const end = target + flagCount; target < end; target += 16, packed += 2) {
    const bits = i8x16.swizzle(i32x4.splat(load<u32>(packed) >> (firstBit & 7)), byteIndices)
    v128.store(target, i8x16.min_u(v128.and(bits, bitMasks), ones))
  }
}

export function countFlags(flags: usize, flagCount: u32): u32 {
  let setCount: u32 = 0
  for (let index: u32 = 0; index < flagCount; index += 16) {
    const mask = inline.always(loadPrefixMask(min<u32>(flagCount - index, 16)))
    setCount += popcnt(i8x16.bitmask(v128.and(i8x16.neg(v128.load(flags + index)), mask)))
  }
  return setCount
}
