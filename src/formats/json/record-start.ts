// Finds a likely record boundary in the middle of a file, so that the file can be split between threads.
import { BACKSLASH, COLON, COMMA, LINE_FEED, OPEN_BRACE, QUOTE } from '../../columnar/ascii.js'
import type { JsonLayout } from './layout.js'
import { findDocumentStart, findNonWhitespace } from './text-search.js'
import { isCloser, isOpener, isWhitespace, isWordByte } from './tokens.js'

/** The search ends when this many bytes, and this many records' worth, have shown no shallower value. */
const MIN_SEARCH_BYTES = 16 * 2 ** 10
const SEARCH_RECORD_COUNT = 8
const MAX_ATTEMPTS = 8
/** Stands for a number or a literal as the previous token. */
const WORD = 0x30

interface SearchResult {
  /** The offset of the record, or -1. */
  start: number
  /** Whether the tokens were well formed, and the offset up to which they were read. */
  isWellFormed: boolean
  end: number
}

/** The offset of what looks like the first record at or after `minOffset`, or -1. */
export function findRecordStart(bytes: Uint8Array, minOffset: number, layout: JsonLayout): number {
  let searchStart = Math.min(minOffset, bytes.length) - 1
  while (searchStart > 0 && isWhitespace(bytes[searchStart])) searchStart--
  if (layout.framing === 'lines') {
    const lineFeed = bytes.indexOf(LINE_FEED, searchStart)
    const start = lineFeed < 0 ? bytes.length : findDocumentStart(bytes, lineFeed, bytes.length)
    return start < bytes.length ? start : -1
  }
  while (searchStart > 0 && bytes[searchStart - 1] === BACKSLASH) searchStart--
  // Whether the search begins inside a string is unknown, but the wrong assumption soon leads to a syntax error.
  for (let attempt = 0; attempt < MAX_ATTEMPTS && searchStart < bytes.length; attempt++) {
    const outsideString = findShallowestValue(bytes, searchStart, minOffset, layout)
    if (outsideString.isWellFormed) return outsideString.start
    const insideString = findShallowestValue(bytes, findStringEnd(bytes, searchStart), minOffset, layout, QUOTE)
    if (insideString.isWellFormed) return insideString.start
    const longer = outsideString.end > insideString.end ? outsideString : insideString
    if (longer.start >= 0) return longer.start
    searchStart = longer.end + 1
  }
  return -1
}

/**
 * Reads tokens for the shallowest value that follows a comma or, in a sequence, that follows another value.
 * `previous` is the first byte of the token before `start`, or 0.
 */
function findShallowestValue(
  bytes: Uint8Array,
  start: number,
  minOffset: number,
  { framing, recordBytes, hasObjects }: JsonLayout,
  previous = 0,
): SearchResult {
  const searchBytes = Math.max(MIN_SEARCH_BYTES, SEARCH_RECORD_COUNT * recordBytes)
  const isSequence = framing === 'sequence'
  let bestStart = -1
  let bestDepth = Number.POSITIVE_INFINITY
  let depth = 0
  let offset = start
  while (offset >= 0 && offset < bytes.length && (bestStart < 0 || offset - bestStart < searchBytes)) {
    const byte = bytes[offset]
    let next = offset + 1
    if (isWhitespace(byte)) {
      offset = next
      continue
    }
    const followsValue = previous === QUOTE || previous === WORD || isCloser(previous)
    if (byte === QUOTE) next = findStringEnd(bytes, next)
    else if (isWordByte(byte)) while (next < bytes.length && isWordByte(bytes[next])) next++
    const startsValue = byte === QUOTE || isWordByte(byte) || isOpener(byte)
    const isDelimiter = isCloser(byte) || byte === COMMA || (byte === COLON && (previous === QUOTE || previous === 0))
    let isWellFormed = next > offset && (startsValue || isDelimiter)
    if (startsValue && followsValue)
      isWellFormed &&= isSequence && (!hasObjects || (byte === OPEN_BRACE && isCloser(previous)))
    if (!isWellFormed) return { start: bestStart, isWellFormed, end: offset }
    if (startsValue && offset >= minOffset && depth < bestDepth && (isSequence ? followsValue : previous === COMMA)) {
      const isKey = byte === QUOTE && bytes[findNonWhitespace(bytes, next, bytes.length)] === COLON
      if (hasObjects ? byte === OPEN_BRACE : !isKey) [bestStart, bestDepth] = [offset, depth]
    }
    if (isOpener(byte)) depth++
    else if (isCloser(byte)) depth--
    previous = isWordByte(byte) ? WORD : byte
    offset = next
  }
  return { start: bestStart, isWellFormed: offset >= 0, end: offset }
}

/** The offset after the quote that ends the string in which `start` lies, or -1 if its line ends first. */
function findStringEnd(bytes: Uint8Array, start: number): number {
  for (let offset = start; offset < bytes.length; offset++) {
    if (bytes[offset] === QUOTE) return offset + 1
    if (bytes[offset] === BACKSLASH) offset++
    else if (bytes[offset] === LINE_FEED) return -1
  }
  return bytes.length
}
