// "Byte Run Length Encoding" and "Boolean Run Length Encoding" in the ORC specification.
import { copyVectors } from '../../memory'
import { pinVector } from '../../vectors'
import { MAX_BYTE_LITERALS, MIN_REPEAT } from '../constants'
import { setConsumedBytes } from './stream'

/** Decodes complete runs until there are `minCount` values or the input ends, and returns the value count. */
export function decodeOrcByteRuns(source: usize, byteCount: usize, minCount: u32, target: usize): i32 {
  const end = source + byteCount
  let position = source
  let count: u32 = 0
  while (count < minCount && position < end) {
    const header = u32(load<u8>(position))
    if (header >= u32(MAX_BYTE_LITERALS)) {
      const length = 256 - header
      if (position + 1 + length > end) break
      inline.always(copyVectors(target + count, position + 1, length))
      position += 1 + length
      count += length
    } else {
      if (position + 2 > end) break
      const length = header + MIN_REPEAT
      const value = v128.load8_splat(position, 1)
      for (let offset: u32 = 0; offset < length; offset += 16) v128.store(target + count + offset, value)
      position += 2
      count += length
    }
  }
  setConsumedBytes(position - source)
  return count
}

/** Expands `count` bits to a byte each. `firstBit` is below 8, and counts from the high bit. */
export function unpackOrcBooleans(packed: usize, firstBit: u32, count: u32, target: usize): void {
  const byteIndices = pinVector(i8x16(3, 3, 3, 3, 3, 3, 3, 3, 2, 2, 2, 2, 2, 2, 2, 2))
  const bitMasks = pinVector(i64x2.splat(0x0102040810204080))
  const ones = pinVector(i8x16.splat(1))
  for (let index: u32 = 0; index < count; index += 16) {
    const word = bswap<u32>(load<u32>(packed + (index >> 3))) << firstBit
    v128.store(target + index, i8x16.min_u(v128.and(i8x16.swizzle(i32x4.splat(word), byteIndices), bitMasks), ones))
  }
}
