import { EIGHT_ZEROS, MINUS } from '../characters'

export const TEN_TO_8: u64 = 100_000_000
/** The four digits of 0 to 9999. */
const DIGIT_QUADS = memory.data(40_000, 64)

function initializeDigitQuads(): void {
  for (let value: u32 = 0; value < 100; value++)
    store<u32>(DIGIT_QUADS + 4 * value, u32(EIGHT_ZEROS) | ((value / 10) << 16) | ((value % 10) << 24))
  for (let hundreds: usize = 1; hundreds < 100; hundreds++) {
    const leadingPair = i32x4.splat(load<u16>(DIGIT_QUADS + 4 * hundreds, 2))
    for (let offset: usize = 0; offset < 400; offset += 16)
      v128.store(DIGIT_QUADS + 400 * hundreds + offset, v128.or(v128.load(DIGIT_QUADS + offset), leadingPair))
  }
}
initializeDigitQuads()

/** The characters of `value < 10000`, padded with zeros, as a little-endian word. */
export function getFourDigits(value: u32): u32 {
  return load<u32>(value << 2, DIGIT_QUADS)
}

/** The same for `value < 100`, in 16 bits. */
export function getTwoDigits(value: u32): u32 {
  return load<u16>(value << 2, DIGIT_QUADS + 2)
}

/** The same for `value < 1e8`, in 64 bits. */
export function getEightDigits(value: u32): u64 {
  const high = u32((u64(value) * 109_951_163) >> 40)
  return u64(getFourDigits(high)) | (u64(getFourDigits(value - high * 10_000)) << 32)
}

export function writeEightDigits(output: usize, value: u32): usize {
  store<u64>(output, inline.always(getEightDigits(value)))
  return output + 8
}

/** Writes `value < 1e8` without a branch on its length, which would be mispredicted. */
export function writeLeadingDigits(output: usize, value: u32): usize {
  const digits = inline.always(getEightDigits(value))
  const zeroBits = ctz((digits & 0x0f0f_0f0f_0f0f_0f0f) | (u64(1) << 56)) & 56
  store<u64>(output, digits >> zeroBits)
  return output + 8 - usize(zeroBits >> 3)
}

/** The same for `value < 10000`. */
export function writeLeadingQuad(output: usize, value: u32): usize {
  const digits = getFourDigits(value)
  const zeroBits = ctz((digits & 0x0f0f_0f0f) | (1 << 24)) & 24
  store<u32>(output, digits >> zeroBits)
  return output + 4 - usize(zeroBits >> 3)
}

/** Writes `value >= 1e8`. */
export function writeLongUnsigned(output: usize, value: u64): usize {
  const upper = value / TEN_TO_8
  if (upper < TEN_TO_8) output = inline.always(writeLeadingDigits(output, u32(upper)))
  else {
    const top = upper / TEN_TO_8
    output = inline.always(writeLeadingQuad(output, u32(top)))
    output = inline.always(writeEightDigits(output, u32(upper - top * TEN_TO_8)))
  }
  return inline.always(writeEightDigits(output, u32(value - upper * TEN_TO_8)))
}

export function writeUnsigned(output: usize, value: u64): usize {
  return value < TEN_TO_8 ? inline.always(writeLeadingDigits(output, u32(value))) : writeLongUnsigned(output, value)
}

export function writeSigned(output: usize, value: i64): usize {
  if (u64(value) < TEN_TO_8) return inline.always(writeLeadingDigits(output, u32(value)))
  store<u8>(output, MINUS)
  return writeUnsigned(output + usize(value < 0), u64(abs(value)))
}
