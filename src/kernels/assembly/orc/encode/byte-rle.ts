// "Byte Run Length Encoding" and "Boolean Run Length Encoding" in the ORC specification.
import { copyVectors } from '../../memory'
import { loadPrefixMask } from '../../vectors'
import { MAX_BYTE_LITERALS, MAX_BYTE_REPEAT, MIN_REPEAT } from '../constants'

/** Returns the byte count, which is at most `count`, one more for each 128 values, and one. */
export function encodeOrcByteRuns(values: usize, count: u32, target: usize): usize {
  const end = values + count
  let output = target
  let literals = values
  let position = values
  while (position + MIN_REPEAT <= end) {
    const next = v128.load(position, 1)
    const starts = i8x16.bitmask(v128.and(i8x16.eq(v128.load(position), next), i8x16.eq(next, v128.load(position, 2))))
    position += ctz(starts | 0x10000)
    if (starts === 0 || position + MIN_REPEAT > end) continue
    output = writeLiterals(literals, position, output)
    const length = countRepeats(position, min<usize>(end - position, MAX_BYTE_REPEAT))
    store<u8>(output, u8(length - MIN_REPEAT))
    store<u8>(output, load<u8>(position), 1)
    output += 2
    position += length
    literals = position
  }
  return writeLiterals(literals, end, output) - target
}

function countRepeats(start: usize, maxCount: usize): usize {
  const value = v128.load8_splat(start)
  for (let count: usize = 0; count < maxCount; count += 16) {
    const differences = i8x16.bitmask(i8x16.ne(v128.load(start + count), value))
    if (differences !== 0) return min<usize>(count + ctz(differences), maxCount)
  }
  return maxCount
}

function writeLiterals(start: usize, end: usize, target: usize): usize {
  let output = target
  for (let position = start; position < end; position += MAX_BYTE_LITERALS) {
    const count = min<usize>(end - position, MAX_BYTE_LITERALS)
    store<u8>(output, u8(256 - count))
    copyVectors(output + 1, position, count)
    output += 1 + count
  }
  return output
}

/**
 * Packs flags from the high bit, after the `usedBits` of `partialByte`, and returns the last byte if it is incomplete.
 * The address 0 stands for flags that are all set.
 */
export function packOrcBooleans(flags: usize, count: u32, partialByte: u32, usedBits: u32, target: usize): u32 {
  let carry = partialByte << 24
  let index: u32 = 0
  if (flags === 0 && count > 16) {
    index = (count - 1) & ~15
    carry = ~(u32.MAX_VALUE >> usedBits)
    memory.fill(target, 0xff, index >> 3)
    store<u8>(target, u8(partialByte | (0xff >> usedBits)))
  }
  for (; index < count; index += 16) {
    const values = flags === 0 ? i8x16.splat(-1) : i8x16.neg(v128.load(flags + index))
    const masked = v128.and(values, inline.always(loadPrefixMask(min<u32>(count - index, 16))))
    const bits = u32(i8x16.bitmask(i8x16.shuffle(masked, masked, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)))
    const word = carry | (bits << (16 - usedBits))
    store<u32>(target + (index >> 3), bswap<u32>(word))
    carry = word << 16
  }
  return count === 0 ? partialByte : load<u8>(target + ((usedBits + count) >> 3))
}
