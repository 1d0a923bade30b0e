// Integer RLE v2 packs values from the high bit of each byte. A width above 32 bits is a whole number of bytes.

const WIDE_WIDTHS = memory.data<u8>([26, 28, 30, 32, 40, 48, 56, 64])
/** The widest value that lies within 4 bytes at every position that it can have. */
const MAX_NARROW_WIDTH: u32 = 28

export function decodeWidth(code: u32): u32 {
  return code < 24 ? code + 1 : load<u8>(WIDE_WIDTHS + code - 24)
}

/** The code of the narrowest width that has at least `bitCount` bits. */
export function encodeWidth(bitCount: u32): u32 {
  if (bitCount <= 24) return max<u32>(bitCount, 1) - 1
  return bitCount <= 32 ? 11 + ((bitCount + 1) >> 1) : 23 + ((bitCount + 7) >> 3)
}

export function getBitWidth(value: u64): u32 {
  return 64 - u32(clz(value))
}

export function getPackedBytes(count: u32, width: u32): usize {
  return (count * width + 7) >> 3
}

/** Reads an unsigned integer of 1 to 8 bytes. */
export function loadBigEndian(source: usize, byteCount: u32): u64 {
  return bswap<u64>(load<u64>(source)) >> u64(64 - (byteCount << 3))
}

/** Writes `count` 64-bit values, and up to 7 more. */
export function unpackValues(source: usize, width: u32, count: u32, target: usize): void {
  const end = target + (count << 3)
  if ((width & 7) === 0) unpackBytes(source, width >> 3, target, end)
  else if (width <= MAX_NARROW_WIDTH) unpackNarrow(source, width, target, end)
  else {
    for (let bit: u32 = 0; target < end; target += 8, bit += width)
      store<u64>(target, (bswap<u64>(load<u64>(source + (bit >> 3))) << u64(bit & 7)) >> u64(64 - width))
  }
}

function unpackBytes(source: usize, size: u32, start: usize, end: usize): void {
  // An index below zero selects a zero byte.
  const descending = i8x16.sub(i8x16.splat(i8(size - 1)), i64x2.splat(0x0706050403020100))
  const secondValue = i64x2.replace_lane(i64x2.splat(0), 1, i64(size) * 0x0101010101010101)
  const indices = v128.or(i8x16.add(descending, secondValue), i8x16.shr_s(descending, 7))
  for (let target = start, position = source; target < end; target += 32, position += size << 2) {
    v128.store(target, i8x16.swizzle(v128.load(position), indices))
    v128.store(target, i8x16.swizzle(v128.load(position + (size << 1)), indices), 16)
  }
}

/** Eight values take `width` bytes. Each half goes to four 32-bit lanes, which a multiplication shifts separately. */
function unpackNarrow(source: usize, width: u32, start: usize, end: usize): void {
  const firstBits = i32x4.mul(i32x4(0, 1, 2, 3), i32x4.splat(width))
  const secondBits = i32x4.add(firstBits, i32x4.splat((width << 2) & 7))
  const firstIndices = inline.always(getByteIndices(firstBits))
  const secondIndices = inline.always(getByteIndices(secondBits))
  const firstFactors = inline.always(getShiftFactors(firstBits))
  const secondFactors = inline.always(getShiftFactors(secondBits))
  for (let target = start, position = source; target < end; target += 64, position += width) {
    const firstWords = i8x16.swizzle(v128.load(position), firstIndices)
    const secondWords = i8x16.swizzle(v128.load(position + (width >> 1)), secondIndices)
    const first = i32x4.shr_u(i32x4.mul(firstWords, firstFactors), 32 - width)
    const second = i32x4.shr_u(i32x4.mul(secondWords, secondFactors), 32 - width)
    v128.store(target, i64x2.extend_low_i32x4_u(first))
    v128.store(target, i64x2.extend_high_i32x4_u(first), 16)
    v128.store(target, i64x2.extend_low_i32x4_u(second), 32)
    v128.store(target, i64x2.extend_high_i32x4_u(second), 48)
  }
}

function getByteIndices(bitOffsets: v128): v128 {
  return i32x4.add(i32x4.mul(i32x4.shr_u(bitOffsets, 3), i32x4.splat(0x01010101)), i32x4.splat(0x00010203))
}

function getShiftFactors(bitOffsets: v128): v128 {
  const shifts = v128.or(v128.and(bitOffsets, i32x4.splat(7)), i32x4.splat(0xffffff00))
  return i8x16.swizzle(i64x2.splat(0x8040201008040201), shifts)
}

/** Packs `count` 64-bit values that fit `width`. Returns the address after them, and may write 16 bytes past it. */
export function packValues(source: usize, width: u32, count: u32, target: usize): usize {
  const end = source + (count << 3)
  if ((width & 7) === 0) packBytes(source, end, width >> 3, target)
  else packNarrow(source, end, width, target)
  return target + getPackedBytes(count, width)
}

function packBytes(start: usize, end: usize, size: u32, target: usize): void {
  const lanes = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
  const isFirstValue = i8x16.lt_s(lanes, i8x16.splat(i8(size)))
  const topBytes = v128.bitselect(i8x16.splat(i8(size - 1)), i8x16.splat(i8(2 * size + 7)), isFirstValue)
  const indices = i8x16.sub(topBytes, lanes)
  for (let source = start, position = target; source < end; source += 16, position += size << 1)
    v128.store(position, i8x16.swizzle(v128.load(source), indices))
}

function packNarrow(start: usize, end: usize, width: u32, target: usize): void {
  let position = target
  let buffer: u64 = 0
  let bitCount: u32 = 0
  for (let source = start; source < end; source += 8) {
    buffer = (buffer << u64(width)) | load<u64>(source)
    bitCount += width
    if (bitCount < 32) continue
    bitCount -= 32
    store<u32>(position, bswap<u32>(u32(buffer >> u64(bitCount))))
    position += 4
  }
  store<u32>(position, bswap<u32>(u32(buffer << u64(32 - bitCount))))
}
