import { CARRIAGE_RETURN, LINE_FEED, loadByte, TAB } from '../characters'
import { copyBytes, copyVectors } from '../memory'
import { FIELD_BYTES, SLOT_BYTES, Slot, writeFields } from './columns'
import { FormatStatus, RESULT_WORD_COUNT, ResultWord, ROW_SLACK_BYTES, ROW_STATE_BYTES, RowCheck } from './layout'
import { RowBuffer } from './row-buffer'

function hasLineBreak(start: usize, end: usize): bool {
  for (; start < end; start += 16) {
    const bytes = v128.load(start)
    const isBreak = v128.or(
      i8x16.eq(bytes, i8x16.splat(i8(LINE_FEED))),
      i8x16.eq(bytes, i8x16.splat(i8(CARRIAGE_RETURN))),
    )
    if (v128.any_true(isBreak)) return start + usize(ctz(i8x16.bitmask(isBreak))) < end
  }
  return false
}

/** A TSV reader takes quotes for ordinary characters where each line between them looks like a complete row. */
function isAmbiguousTsv(start: usize, end: usize, fieldCount: usize): bool {
  let tabCount: usize = 0
  let hasSeveralLines = false
  for (; start < end; start++) {
    if (loadByte(start) === TAB) tabCount++
    else if (loadByte(start) === LINE_FEED) {
      if (tabCount + 1 !== fieldCount) return false
      tabCount = 0
      hasSeveralLines = true
    }
  }
  return hasSeveralLines && tabCount + 1 === fieldCount
}

/** Formats `rowCount` rows at `text`, `stride` bytes apart. `buffers` receives their `RowBuffer`s, and then slots. */
function formatTile(
  fields: usize,
  fieldCount: usize,
  firstRow: usize,
  rowCount: usize,
  buffers: usize,
  text: usize,
  stride: usize,
): void {
  const slots = buffers + rowCount * ROW_STATE_BYTES
  for (let index: usize = 0; index < rowCount; index++) {
    const buffer = changetype<RowBuffer>(buffers + index * ROW_STATE_BYTES)
    buffer.cursor = text
    text += stride
    buffer.limit = text - ROW_SLACK_BYTES
    buffer.formulaCount = 0
    buffer.invalidJsonCount = 0
    const slot = changetype<Slot>(slots + index * SLOT_BYTES)
    slot.row = firstRow + index
    slot.buffer = changetype<usize>(buffer)
  }
  writeFields(fields, fieldCount, slots, slots + rowCount * SLOT_BYTES)
}

function findFieldWithLineBreak(
  fields: usize,
  fieldCount: usize,
  row: usize,
  buffers: usize,
  text: usize,
  stride: usize,
): usize {
  for (let index: usize = 0; index < fieldCount; index++) {
    formatTile(fields + index * FIELD_BYTES, 1, row, 1, buffers, text, stride)
    if (hasLineBreak(text, changetype<RowBuffer>(buffers).cursor)) return index
  }
  return 0
}

function setResult(result: usize, word: ResultWord, value: usize): void {
  store<usize>(result + 4 * word, value)
}

function addResult(result: usize, word: ResultWord, value: usize): void {
  setResult(result, word, load<usize>(result + 4 * word) + value)
}

/**
 * Formats a tile of `rowCount` rows from `firstRow`, and appends them to the `byteCount` bytes at `output`, up to the
 * first that cannot be written. Returns the number of rows appended, and stores the `ResultWord`s at `result`. Unless
 * `rowEnds` is 0, it receives the offset after each row.
 *
 * `text` has `stride` bytes for each row, and `output` that many more than the suffixes. `buffers` has
 * `ROW_STATE_BYTES` for each row, twice for the tile and twice for each level of fields.
 */
export function formatRows(
  fields: usize,
  fieldCount: usize,
  suffix: usize,
  suffixLength: usize,
  check: RowCheck,
  firstRow: usize,
  rowCount: usize,
  buffers: usize,
  text: usize,
  stride: usize,
  output: usize,
  byteCount: usize,
  rowEnds: usize,
  result: usize,
): usize {
  for (let word = 0; word < RESULT_WORD_COUNT; word++) setResult(result, word, 0)
  formatTile(fields, fieldCount, firstRow, rowCount, buffers, text, stride)
  let maxRowBytes: usize = 0
  let index: usize = 0
  for (; index < rowCount; index++) {
    const buffer = changetype<RowBuffer>(buffers + index * ROW_STATE_BYTES)
    const start = text + index * stride
    const end = buffer.cursor
    if (end > buffer.limit) {
      setResult(result, ResultWord.Status, FormatStatus.Overflow)
      break
    }
    if (
      check !== RowCheck.None &&
      hasLineBreak(start, end) &&
      (check === RowCheck.LineBreak || isAmbiguousTsv(start, end, fieldCount))
    ) {
      setResult(result, ResultWord.Status, FormatStatus.Rejected)
      setResult(
        result,
        ResultWord.RejectedField,
        findFieldWithLineBreak(fields, fieldCount, firstRow + index, buffers, text, stride),
      )
      break
    }
    if (start !== output + byteCount) inline.always(copyBytes(output + byteCount, start, end - start))
    byteCount += end - start
    inline.always(copyVectors(output + byteCount, suffix, suffixLength))
    byteCount += suffixLength
    maxRowBytes = max(maxRowBytes, end - start)
    if ((buffer.formulaCount | buffer.invalidJsonCount) !== 0) {
      addResult(result, ResultWord.FormulaCount, buffer.formulaCount)
      addResult(result, ResultWord.InvalidJsonCount, buffer.invalidJsonCount)
    }
    if (rowEnds !== 0) store<usize>(rowEnds + 4 * index, byteCount)
  }
  setResult(result, ResultWord.ByteCount, byteCount)
  setResult(result, ResultWord.MaxRowBytes, maxRowBytes)
  return index
}
