// Explains the syntax errors that the kernels report.
import { APOSTROPHE, BACKSLASH, COMMA, HASH, LINE_FEED, LOWER_U, SLASH, SPACE } from '../../columnar/ascii.js'
import { decodeUtf8 } from '../../columnar/column.js'
import { isCloser, isWhitespace, isWordByte } from './tokens.js'

const MAX_EXCERPT_BYTES = 48
const DELETE = 0x7f

/** Thrown for an invalid record. It is no `Error`, since a stack trace costs more than a record. */
export class RecordError {
  constructor(
    /** Where it was found. At or past the window's end, more bytes may resolve it. */
    readonly offset: number,
    readonly reason: string,
    readonly column?: string,
  ) {}
}

/** Zero bytes follow `end`. */
export interface JsonText {
  readonly bytes: Uint8Array
  readonly end: number
}

export function createRepeatedKeyError(offset: number, key: string, column?: string): RecordError {
  return new RecordError(offset, `the key ${JSON.stringify(key)} is repeated in one object`, column)
}

export function createExpectedError(text: JsonText, expected: string, offset: number): RecordError {
  if (offset >= text.end) return new RecordError(offset, `the input ends where ${expected} should be`)
  let wordEnd = offset
  while (isWordByte(text.bytes[wordEnd])) wordEnd++
  const found = describeToken(text.bytes, offset, wordEnd)
  return new RecordError(wordEnd, `expected ${expected}, but found ${found}${describeExtension(text.bytes, offset)}`)
}

/** `offset` is that of an invalid escape or a control character. */
export function createStringError({ bytes, end }: JsonText, offset: number): RecordError {
  if (bytes[offset] === BACKSLASH) {
    const escapeEnd = offset + (bytes[offset + 1] === LOWER_U ? 6 : 2)
    if (escapeEnd <= end) {
      return new RecordError(offset, `a string holds the invalid escape ${getExcerpt(bytes, offset, escapeEnd)}`)
    }
  } else if (offset < end) {
    const isAtLineEnd = bytes[offset] === LINE_FEED || bytes[offset + 1] === LINE_FEED
    const code = `U+${bytes[offset].toString(16).toUpperCase().padStart(4, '0')}`
    const reason = isAtLineEnd ? 'a string is not closed on its line' : `a string holds an unescaped ${code}`
    return new RecordError(offset, reason)
  }
  return new RecordError(end, 'the input ends inside a string')
}

/** The source text of `[start, end)`, shortened for a message. */
export function getExcerpt(bytes: Uint8Array, start: number, end: number): string {
  const text = decodeUtf8(bytes, start, Math.min(end, start + MAX_EXCERPT_BYTES)).replace(/[\s\p{Cc}]+/gu, ' ')
  return end - start > MAX_EXCERPT_BYTES ? `${text.replace(/\uFFFD$/, '')}...` : text
}

function describeToken(bytes: Uint8Array, start: number, end: number): string {
  const byte = bytes[start]
  if (byte >= SPACE && byte < DELETE) return `'${getExcerpt(bytes, start, Math.max(end, start + 1))}'`
  if (decodeUtf8(bytes, start, start + 3) === '\ufeff') return 'a byte order mark'
  const advice = byte === 0 || byte > DELETE ? '; if the file is not UTF-8, give --encoding' : ''
  return `the byte 0x${byte.toString(16).padStart(2, '0')}${advice}`
}

/** Names the syntax at `offset` that JavaScript and Python allow, and JSON does not. */
function describeExtension(bytes: Uint8Array, offset: number): string {
  if (bytes[offset] === SLASH || bytes[offset] === HASH) return '; JSON has no comments'
  if (bytes[offset] === APOSTROPHE) return '; JSON has only double quotes'
  let previous = offset - 1
  while (isWhitespace(bytes[previous])) previous--
  return isCloser(bytes[offset]) && bytes[previous] === COMMA ? '; JSON has no comma after the last item' : ''
}
