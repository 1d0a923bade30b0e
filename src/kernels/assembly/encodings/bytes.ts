// Comparisons of byte strings. All read up to 16 bytes past the end.

/** The index of the first byte that differs, or `byteCount` if none does. */
export function findMismatch(left: usize, right: usize, byteCount: usize): usize {
  let offset: usize = 0
  do {
    const differences = i8x16.bitmask(i8x16.ne(v128.load(left + offset), v128.load(right + offset)))
    if (differences !== 0) return min<usize>(offset + ctz(differences), byteCount)
    offset += 16
  } while (offset < byteCount)
  return byteCount
}

/** Negative, zero or positive, comparing bytes as unsigned. A prefix comes before the longer string. */
export function compareBytes(left: usize, leftLength: usize, right: usize, rightLength: usize): i32 {
  const commonLength = min(leftLength, rightLength)
  const index = inline.always(findMismatch(left, right, commonLength))
  if (index < commonLength) return i32(load<u8>(left + index)) - i32(load<u8>(right + index))
  return i32(leftLength > rightLength) - i32(leftLength < rightLength)
}

/** The first 8 bytes, padded with zeros, as an integer that orders as they do. */
export function loadSortablePrefix(address: usize, byteCount: usize): u64 {
  const mask = select<u64>(-1, (u64(1) << (u64(byteCount) << 3)) - 1, byteCount >= 8)
  const prefix = i64x2.splat(load<u64>(address) & mask)
  return i64x2.extract_lane(i8x16.shuffle(prefix, prefix, 7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8), 0)
}
