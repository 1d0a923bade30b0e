// Searches of a file's first bytes, which would otherwise take most of the time of a small file.
import { COMMA, MINUS, POINT, SLASH, ZERO } from '../characters'
import { joinMasks } from '../vectors'
import { matchBlock } from './block-scanner'
import { LocaleHint } from './constants'

/** Blocks overlap by the length of the longest pattern. */
const HINT_STEP: usize = 56

export function containsBytePair(start: usize, end: usize, first: u32, second: u32): bool {
  const firstBytes = i8x16.splat(i8(first))
  const secondBytes = i8x16.splat(i8(second))
  for (let at = start; at < end; at += 16) {
    const bits = i8x16.bitmask(v128.and(i8x16.eq(v128.load(at), firstBytes), i8x16.eq(v128.load(at, 1), secondBytes)))
    if (bits !== 0) return at + ctz(bits) + 1 < end
  }
  return false
}

function matchDigits(bytes: v128): v128 {
  return i8x16.lt_u(i8x16.sub(bytes, i8x16.splat(i8(ZERO))), i8x16.splat(10))
}

/** Returns the `LocaleHint` bits of `[start, end)`. */
export function findLocaleHints(start: usize, end: usize): i32 {
  let hints = 0
  for (let at = start; at < end; at += HINT_STEP) {
    const a = v128.load(at)
    const b = v128.load(at, 16)
    const c = v128.load(at, 32)
    const d = v128.load(at, 48)
    let digits = inline.always(joinMasks(matchDigits(a), matchDigits(b), matchDigits(c), matchDigits(d)))
    if (end - at < 64) digits &= (u64(1) << u64(end - at)) - 1
    const commas = inline.always(matchBlock(a, b, c, d, i8x16.splat(i8(COMMA))))
    const separators =
      inline.always(matchBlock(a, b, c, d, i8x16.splat(i8(MINUS)))) |
      inline.always(matchBlock(a, b, c, d, i8x16.splat(i8(POINT)))) |
      inline.always(matchBlock(a, b, c, d, i8x16.splat(i8(SLASH))))
    const beforeYear = separators & (digits >> 1) & (digits >> 2) & (digits >> 3) & (digits >> 4)
    if (digits & (commas >> 1) & (digits >> 2)) hints |= LocaleHint.CommaBetweenDigits
    if (separators & (digits >> 1) & ((beforeYear >> 2) | ((digits >> 2) & (beforeYear >> 3)))) {
      hints |= LocaleHint.YearLast
    }
  }
  return hints
}
