/** The width that is 1, 2, 4 or whole bytes, which a codec compresses better than a tighter one. */
export function alignWidth(bitCount: u32): u32 {
  if (bitCount > 4) return (bitCount + 7) & ~7
  return bitCount === 3 ? 4 : max<u32>(bitCount, 1)
}

/** The first two bytes of a direct, patched-base or delta run. Returns the address after them. */
export function writeRunHeader(kind: u32, widthCode: u32, count: u32, target: usize): usize {
  store<u8>(target, u8((kind << 6) | (widthCode << 1) | ((count - 1) >> 8)))
  store<u8>(target, u8(count - 1), 1)
  return target + 2
}
