// Base-128 varints, as in Protocol Buffers. A reader loads 10 bytes, and its caller checks the length against the input.

export const MAX_VARINT_BYTES: usize = 10
const CONTINUATION_BIT: u32 = 0x80
const CONTINUATION_BITS: u64 = 0x8080808080808080

/** The number of bytes of the varint at `source`. It exceeds `MAX_VARINT_BYTES` if the value has more than 64 bits. */
export function getVarintLength(source: usize): usize {
  const terminators = ~load<u64>(source) & CONTINUATION_BITS
  if (terminators !== 0) return (usize(ctz(terminators)) >> 3) + 1
  if (load<u8>(source, 8) < CONTINUATION_BIT) return 9
  return load<u8>(source, 9) <= 1 ? MAX_VARINT_BYTES : MAX_VARINT_BYTES + 1
}

/** The value of the varint at `source`, whose `length` is that of `getVarintLength`. */
export function readVarint(source: usize, length: usize): u64 {
  const word = load<u64>(source)
  if (length <= 8) return inline.always(joinPayloads(word & (u64.MAX_VALUE >> (64 - (u64(length) << 3)))))
  const lastBit: u64 = length > 9 ? u64(load<u8>(source, 9)) << 63 : 0
  return inline.always(joinPayloads(word)) | (u64(load<u8>(source, 8) & 0x7f) << 56) | lastBit
}

/** Concatenates the low 7 bits of each byte. */
function joinPayloads(word: u64): u64 {
  const pairs = (word & 0x007f007f007f007f) | ((word & 0x7f007f007f007f00) >> 1)
  const quads = (pairs & 0x00003fff00003fff) | ((pairs & 0x3fff00003fff0000) >> 2)
  return (quads & 0x0fffffff) | ((quads >> 32) << 28)
}

/** Returns the address after the varint. It may write 10 bytes whatever the value. */
export function writeVarint(target: usize, value: u64): usize {
  if (value >> 56 !== 0) return inline.always(writeLongVarint(target, value))
  // Multiplying by 37 / 256 divides a bit index below 64 by 7.
  const continuedBytes = (u32(63 - clz(value | 1)) * 37) >> 8
  const continuations = CONTINUATION_BITS & ((u64(1) << (u64(continuedBytes) << 3)) - 1)
  store<u64>(target, inline.always(splitPayloads(value)) | continuations)
  return target + continuedBytes + 1
}

function writeLongVarint(target: usize, value: u64): usize {
  store<u64>(target, inline.always(splitPayloads(value)) | CONTINUATION_BITS)
  store<u16>(target, u16(value >> 56) | 0x100, 8)
  return target + 9 + usize(value >> 63)
}

/** Moves each 7 of the low 56 bits to a byte. */
function splitPayloads(value: u64): u64 {
  const quads = (value & 0x0fffffff) | ((value & 0x00fffffff0000000) << 4)
  const pairs = (quads & 0x00003fff00003fff) | ((quads & 0x0fffc0000fffc000) << 2)
  return (pairs & 0x007f007f007f007f) | ((pairs & 0x3f803f803f803f80) << 1)
}

export function encodeZigzag(value: i64): u64 {
  return u64((value << 1) ^ (value >> 63))
}

export function decodeZigzag(value: u64): i64 {
  return i64(value >> 1) ^ -i64(value & 1)
}
