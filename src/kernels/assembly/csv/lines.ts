import { CARRIAGE_RETURN, loadByte } from '../characters'
import { FIELD_BYTES } from '../fields/constants'
import { storeField } from '../fields/field'
import { BLOCK_BYTES, matchBlock } from './block-scanner'

/** An empty line is the empty string. */
function storeLine(field: usize, start: usize, lineEnd: usize): void {
  const end = lineEnd - (usize(loadByte(lineEnd - 1) === CARRIAGE_RETURN) & usize(lineEnd > start))
  inline.always(storeField(field, start, end - usize(end === start)))
}

/**
 * Writes a field for each line that starts before `stop` and ends before `end`, or at `end` if `isFinal`. Returns
 * their count. The start of one more field is set to the address after the last line end, or to `end + 1`.
 */
export function indexTextLines(
  start: usize,
  stop: usize,
  end: usize,
  isFinal: bool,
  newline: u32,
  fields: usize,
  maxLineCount: u32,
): u32 {
  const newlineBytes = i8x16.splat(i8(newline))
  let lineStart = start
  let lineCount: u32 = 0
  for (let at = start; at < end && lineStart < stop && lineCount < maxLineCount; at += BLOCK_BYTES) {
    let newlines = inline.always(
      matchBlock(v128.load(at), v128.load(at, 16), v128.load(at, 32), v128.load(at, 48), newlineBytes),
    )
    if (end - at < BLOCK_BYTES) newlines &= (u64(1) << u64(end - at)) - 1
    for (; newlines !== 0 && lineStart < stop && lineCount < maxLineCount; newlines &= newlines - 1) {
      const lineEnd = at + usize(ctz(newlines))
      inline.always(storeLine(fields + lineCount++ * FIELD_BYTES, lineStart, lineEnd))
      lineStart = lineEnd + 1
    }
  }
  if (isFinal && lineStart < stop && lineCount < maxLineCount) {
    storeLine(fields + lineCount++ * FIELD_BYTES, lineStart, end)
    lineStart = end + 1
  }
  store<u32>(fields + lineCount * FIELD_BYTES, lineStart)
  return lineCount
}
