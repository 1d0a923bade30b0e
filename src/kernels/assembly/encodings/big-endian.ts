// Big-endian two's complement integers, which hold the decimals of Avro and Parquet.

/**
 * Stores the integer of `byteCount` bytes at `source` as `width` little-endian bytes, a multiple of 8, at `target`.
 * Returns whether it fits.
 */
export function readBigEndian(source: usize, byteCount: usize, target: usize, width: usize): bool {
  const sign: i64 = byteCount > 0 ? i64(load<i8>(source)) >> 63 : 0
  let remainingBytes = byteCount
  for (let offset: usize = 0; offset < width; offset += 8) {
    let word = sign
    if (remainingBytes >= 8) {
      remainingBytes -= 8
      word = bswap<i64>(load<i64>(source + remainingBytes))
    } else if (remainingBytes > 0) {
      word = bswap<i64>(load<i64>(source)) >> (64 - (i64(remainingBytes) << 3))
      remainingBytes = 0
    }
    store<i64>(target + offset, word)
  }
  for (let offset: usize = 0; offset < remainingBytes; offset++) {
    if (i64(load<i8>(source + offset)) !== sign) return false
  }
  return load<i64>(target + width - 8) >> 63 === sign
}

/** The fewest bytes that hold the little-endian integer of `width` bytes at `source`. `sign` is -1 if it is negative, else 0. */
export function getBigEndianLength(source: usize, width: usize, sign: i64): usize {
  let offset = width - 8
  while (offset > 0 && load<i64>(source + offset) === sign) offset -= 8
  return offset + (usize(72 - clz(load<i64>(source + offset) ^ sign)) >> 3)
}

/** Stores that integer in `byteCount` bytes at `target`. */
export function writeBigEndian(source: usize, width: usize, sign: i64, target: usize, byteCount: usize): void {
  for (let index: usize = 0; index < byteCount; index++) {
    store<u8>(target + byteCount - 1 - index, index < width ? load<u8>(source + index) : u8(sign))
  }
}
