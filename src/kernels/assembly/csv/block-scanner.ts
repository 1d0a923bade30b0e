// Finds the separators of text that follows RFC 4180, with one bit for each of 64 bytes at a time.
import { CARRIAGE_RETURN, LINE_FEED, loadByte } from '../characters'
import { joinMasks } from '../vectors'
import { CsvIndexFlag } from './constants'
import { CsvIndex, CsvRecord, getRecord, loadBoundary, RECORD_BYTES } from './csv-index'

export const BLOCK_BYTES: u32 = 64

export function matchBlock(a: v128, b: v128, c: v128, d: v128, byte: v128): u64 {
  return inline.always(joinMasks(i8x16.eq(a, byte), i8x16.eq(b, byte), i8x16.eq(c, byte), i8x16.eq(d, byte)))
}

/** Each bit tells whether it and the bits below it hold an odd number of ones. */
function computePrefixParity(bits: u64): u64 {
  bits ^= bits << 1
  bits ^= bits << 2
  bits ^= bits << 4
  bits ^= bits << 8
  bits ^= bits << 16
  return bits ^ (bits << 32)
}

/** Writes the offsets of the lowest four bits, even if there are fewer, and returns the other bits. */
function writeFourBoundaries(output: usize, baseOffset: u32, bits: u64): u64 {
  store<u32>(output, baseOffset + u32(ctz(bits)))
  bits &= bits - 1
  store<u32>(output, baseOffset + u32(ctz(bits)), 4)
  bits &= bits - 1
  store<u32>(output, baseOffset + u32(ctz(bits)), 8)
  bits &= bits - 1
  store<u32>(output, baseOffset + u32(ctz(bits)), 12)
  return bits & (bits - 1)
}

/** Writes the `firstBoundary` and `line` of the record after the lowest of `recordEnds`, and returns the other bits. */
function writeRecordStart(record: usize, recordEnds: u64, separators: u64, newlines: u64, base: u64): u64 {
  const bitsThroughEnd = recordEnds ^ (recordEnds - 1)
  store<u64>(record, base + popcnt(separators & bitsThroughEnd) + (popcnt(newlines & bitsThroughEnd) << 32))
  return recordEnds & (recordEnds - 1)
}

/**
 * Writes the boundaries and the starts of further records, up to the first misplaced quote, and up to a block past the
 * limits of `index`. Returns the new number of records, of which the caller completes those that it keeps.
 */
export function scanBlocks(index: CsvIndex): u32 {
  const text = index.text
  const endOffset = index.endOffset
  const delimiterBytes = i8x16.splat(i8(index.delimiter))
  const newlineBytes = i8x16.splat(i8(index.newline))
  const quoteBytes = i8x16.splat(i8(index.quote))
  const hasQuoting = u64(index.quote < 0x80)
  const lastRecord = changetype<usize>(getRecord(index.records, index.maxRecordCount))
  const firstRecord = getRecord(index.records, index.recordCount)
  let record = changetype<usize>(firstRecord)
  let lastBoundary = firstRecord.firstBoundary
  let line = firstRecord.line
  // The state of the previous block's last byte: inside quotes (as all ones), a separator, a closing quote.
  let wasInside: u64 = 0
  let wasSeparator: u64 = 1
  let wasClosing: u64 = 0
  let openingQuotes: u64 = 0
  let escapeEnd: u32 = 0
  for (let offset = loadBoundary(index.boundaries, lastBoundary); offset < endOffset; offset += BLOCK_BYTES) {
    const a = v128.load(text + offset)
    const b = v128.load(text + offset, 16)
    const c = v128.load(text + offset, 32)
    const d = v128.load(text + offset, 48)
    const newlines = inline.always(matchBlock(a, b, c, d, newlineBytes))
    let separators = newlines | inline.always(matchBlock(a, b, c, d, delimiterBytes))
    let usableBits = u64.MAX_VALUE
    if (endOffset - offset < BLOCK_BYTES) usableBits = (u64(1) << u64(endOffset - offset)) - 1
    const anyQuotes = v128.or(
      v128.or(i8x16.eq(a, quoteBytes), i8x16.eq(b, quoteBytes)),
      v128.or(i8x16.eq(c, quoteBytes), i8x16.eq(d, quoteBytes)),
    )
    if ((u64(v128.any_true(anyQuotes)) & hasQuoting) | wasInside | wasClosing) {
      const quotes = inline.always(matchBlock(a, b, c, d, quoteBytes)) & usableBits
      const inside = inline.always(computePrefixParity(quotes)) ^ wasInside
      const closing = quotes & ~inside
      const afterClosing = (closing << 1) | wasClosing
      const fieldStarts = (separators << 1) | wasSeparator
      let misplaced = (quotes & inside & ~(fieldStarts | afterClosing)) | (afterClosing & ~(separators | quotes))
      for (; misplaced !== 0; misplaced &= misplaced - 1) {
        const at = text + offset + usize(ctz(misplaced))
        if (loadByte(at) === CARRIAGE_RETURN && loadByte(at + 1) === LINE_FEED) continue
        usableBits &= (misplaced - 1) & ~misplaced
        break
      }
      openingQuotes |= quotes & fieldStarts & usableBits
      escapeEnd = select<u32>(offset + BLOCK_BYTES, escapeEnd, (quotes & afterClosing) !== 0)
      wasInside = u64(i64(inside) >> 63)
      wasClosing = closing >> 63
      separators &= ~inside
    }
    wasSeparator = separators >> 63
    separators &= usableBits

    // Writing more entries than there are bits keeps these loops to one turn, which the processor predicts.
    let output = index.boundaries + ((lastBoundary + 1) << 2)
    let remaining = separators
    do {
      remaining = inline.always(writeFourBoundaries(output, offset + 1, remaining))
      remaining = inline.always(writeFourBoundaries(output + 16, offset + 1, remaining))
      remaining = inline.always(writeFourBoundaries(output + 32, offset + 1, remaining))
      output += 48
    } while (remaining !== 0)
    const base = u64(lastBoundary) | (u64(line) << 32)
    output = record + RECORD_BYTES
    remaining = separators & newlines
    record += usize(popcnt(remaining)) * RECORD_BYTES
    do {
      remaining = inline.always(writeRecordStart(output, remaining, separators, newlines, base))
      remaining = inline.always(writeRecordStart(output + RECORD_BYTES, remaining, separators, newlines, base))
      changetype<CsvRecord>(output).flags = escapeEnd
      changetype<CsvRecord>(output + RECORD_BYTES).flags = escapeEnd
      output += 2 * RECORD_BYTES
    } while (remaining !== 0)
    lastBoundary += u32(popcnt(separators))
    line += u32(popcnt(newlines))

    if (usableBits !== u64.MAX_VALUE || record >= lastRecord || lastBoundary >= index.maxBoundaryCount) break
    if (offset >= index.stopOffset && loadBoundary(index.boundaries, load<u32>(record)) >= index.stopOffset) break
  }
  if (openingQuotes !== 0) index.flags |= CsvIndexFlag.HasQuotedField
  if (escapeEnd !== 0) index.flags |= CsvIndexFlag.HasEscape
  return u32((record - index.records) / RECORD_BYTES)
}
