const PIN_SLOT = memory.data(16, 16)
/** 32 bytes of 0xff, 32 of 0x00, and 32 of 0xff. */
const MASKS = memory.data<i64>([-1, -1, -1, -1, 0, 0, 0, 0, -1, -1, -1, -1], 64)

/** V8 rebuilds a vector constant in each iteration of a loop, but keeps a loaded vector in a register. */
export function pinVector(value: v128): v128 {
  v128.store(PIN_SLOT, value)
  return v128.load(PIN_SLOT)
}

/** A vector whose first `byteCount` bytes are 0xff and whose others are 0. `byteCount` is at most 32. */
export function loadPrefixMask(byteCount: usize): v128 {
  return v128.load(MASKS + 32 - byteCount)
}

/** A vector whose last `byteCount` bytes are 0xff and whose others are 0. `byteCount` is at most 32. */
export function loadSuffixMask(byteCount: usize): v128 {
  return v128.load(byteCount, MASKS + 48)
}

/** One bit for each of the 64 bytes of four comparison results. */
export function joinMasks(a: v128, b: v128, c: v128, d: v128): u64 {
  const low = u32(i8x16.bitmask(a)) | (u32(i8x16.bitmask(b)) << 16)
  const high = u32(i8x16.bitmask(c)) | (u32(i8x16.bitmask(d)) << 16)
  return u64(low) | (u64(high) << 32)
}
