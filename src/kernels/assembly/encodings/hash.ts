// The project's hash function. The high bits of a hash are the well-mixed ones, so a table takes its slot from those.
import { loadPrefixMask } from '../vectors'

const GOLDEN_RATIO: u64 = 0x9e3779b97f4a7c15

/** `seed` is any constant, or the hash of the preceding words of a composite key. */
export function hashWord(word: u64, seed: u64): u64 {
  const mixed = word ^ seed
  return (mixed ^ (mixed >> 32)) * GOLDEN_RATIO
}

export function hashVector(vector: v128, seed: u64): u64 {
  const low = inline.always(hashWord(i64x2.extract_lane(vector, 0), seed))
  return inline.always(hashWord(i64x2.extract_lane(vector, 1), low))
}

/** Reads up to 16 bytes past the end. */
export function hashBytes(address: usize, byteCount: usize, seed: u64): u64 {
  let hash = seed + u64(byteCount) * GOLDEN_RATIO
  for (; byteCount > 16; byteCount -= 16, address += 16) hash = inline.always(hashVector(v128.load(address), hash))
  return inline.always(hashVector(v128.and(v128.load(address), inline.always(loadPrefixMask(byteCount))), hash))
}
