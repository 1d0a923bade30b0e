import { ColumnBuilder } from './builder.js'
import type { Column } from './column.js'
import { BINARY, type DataType, JSON_TYPE, STRING } from './types.js'

const NUMBER = /^(-?)(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/
/** The first byte of a sort key. */
const [NEGATIVE, ZERO, POSITIVE, TEXT, OTHER] = ['a', 'b', 'c', 'd', 'e']
const MAX_EXPONENT = 10 ** 15
/** Sorts after every digit, so that a negative number comes after those that extend its digits. */
const NEGATIVE_TERMINATOR = ':'
/** Sorts before any continuation of a key, once the key's own NUL characters are escaped. */
const KEY_TERMINATOR = '\0\0'
const ESCAPED_NUL = '\0\x01'

/**
 * Text whose UTF-8 bytes order as JSON values do: numbers by exact value, then strings by code point, then any other value
 * by its text.
 */
export function createJsonSortKey(json: string): string {
  const text = json.trim()
  if (text.startsWith('"')) return TEXT + decodeString(text)
  const match = NUMBER.exec(text)
  if (match === null) return OTHER + text
  const [, sign, integer, fraction = '', exponent = '0'] = match
  const digits = (integer + fraction).replace(/^0+/, '')
  let digitCount = digits.length
  while (digits[digitCount - 1] === '0') digitCount--
  if (digitCount === 0) return ZERO
  const magnitude = Math.max(-MAX_EXPONENT, Math.min(MAX_EXPONENT, Number(exponent) + digits.length - fraction.length))
  // The bias gives every exponent 16 digits.
  const key = `${magnitude + 2 * MAX_EXPONENT}${digits.slice(0, digitCount)}`
  if (sign === '') return POSITIVE + key
  return NEGATIVE + key.replace(/\d/g, (digit) => String(9 - Number(digit))) + NEGATIVE_TERMINATOR
}

/** A binary column of the sort keys of a json column. */
export function createJsonSortKeys(column: Column): Column {
  return mapStrings(column, BINARY, createJsonSortKey)
}

/** For another engine: strings that sort as the json values do, and from which `decodeSortableJson` restores their text. */
export function encodeSortableJson(column: Column): Column {
  return mapStrings(
    column,
    STRING,
    (json) => createJsonSortKey(json).replaceAll('\0', ESCAPED_NUL) + KEY_TERMINATOR + json,
  )
}

export function decodeSortableJson(column: Column): Column {
  return mapStrings(column, JSON_TYPE, (text) => text.slice(text.indexOf(KEY_TERMINATOR) + KEY_TERMINATOR.length))
}

function mapStrings(column: Column, type: DataType, transform: (text: string) => string): Column {
  const builder = new ColumnBuilder(type)
  for (let row = 0; row < column.length; row++) {
    if (column.isNull(row)) builder.appendNulls()
    else builder.appendString(transform(column.getString(row)))
  }
  return builder.finish()
}

function decodeString(text: string): string {
  try {
    return text.includes('\\') ? JSON.parse(text) : text.slice(1, -1)
  } catch {
    // A self-describing file can annotate any text as json.
    return text
  }
}
