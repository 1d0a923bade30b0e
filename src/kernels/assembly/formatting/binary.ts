import { EQUALS, MINUS } from '../characters'
import { loadPrefixMask } from '../vectors'

/** `0123456789abcdef` */
export const HEX_DIGITS = memory.data<u64>([0x3736353433323130, 0x6665646362613938], 16)
/** What to add to a 6-bit value, by its class in `encodeSextets`: a-z, the ten digits, `+`, `/` and A-Z. */
const BASE64_SHIFTS = memory.data<i8>([71, -4, -4, -4, -4, -4, -4, -4, -4, -4, -4, -19, -16, 65, 0, 0], 16)

/** Writes the 16 bytes at `source` as 36 characters, and up to 12 more bytes after them. */
export function writeUuid(output: usize, source: usize): usize {
  const bytes = v128.load(source)
  const high = i8x16.swizzle(v128.load(HEX_DIGITS), i8x16.shr_u(bytes, 4))
  const low = i8x16.swizzle(v128.load(HEX_DIGITS), v128.and(bytes, i8x16.splat(15)))
  const first = i8x16.shuffle(high, low, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23)
  const second = i8x16.shuffle(high, low, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31)
  v128.store(output, first)
  store<u32>(output, i32x4.extract_lane(first, 2), 9)
  store<u32>(output, i32x4.extract_lane(first, 3), 14)
  v128.store(output, second, 20)
  store<u32>(output, i32x4.extract_lane(second, 0), 19)
  for (let offset: usize = 8; offset <= 23; offset += 5) store<u8>(output + offset, MINUS)
  return output + 36
}

/** The 16 characters for the first 12 bytes of the vector. */
function encodeBase64Block(bytes: v128): v128 {
  const groups = i8x16.shuffle(bytes, bytes, 2, 1, 0, 0, 5, 4, 3, 3, 8, 7, 6, 6, 11, 10, 9, 9)
  const first = v128.and(i32x4.shr_u(groups, 18), i32x4.splat(0x3f))
  const second = v128.and(i32x4.shr_u(groups, 4), i32x4.splat(0x3f00))
  const third = v128.and(i32x4.shl(groups, 10), i32x4.splat(0x3f0000))
  const fourth = v128.and(i32x4.shl(groups, 24), i32x4.splat(0x3f000000))
  return encodeSextets(v128.or(v128.or(first, second), v128.or(third, fourth)))
}

function encodeSextets(sextets: v128): v128 {
  const upperCaseClass = v128.and(i8x16.lt_s(sextets, i8x16.splat(26)), i8x16.splat(13))
  const classes = v128.or(i8x16.sub_sat_u(sextets, i8x16.splat(51)), upperCaseClass)
  return i8x16.add(sextets, i8x16.swizzle(v128.load(BASE64_SHIFTS), classes))
}

export function getBase64Length(byteCount: usize): usize {
  return ((byteCount + 2) / 3) * 4
}

export function writeBase64(output: usize, source: usize, byteCount: usize): usize {
  const end = output + getBase64Length(byteCount)
  for (let offset: usize = 0; offset < byteCount; offset += 12) {
    const bytes = v128.and(v128.load(source + offset), loadPrefixMask(min<usize>(byteCount - offset, 12)))
    v128.store(output, encodeBase64Block(bytes))
    output += 16
  }
  store<u16>(end - ((3 - (byteCount % 3)) % 3), EQUALS | (EQUALS << 8))
  return end
}
