import {
  CARRIAGE_RETURN,
  CLOSE_BRACE,
  LINE_FEED,
  LOWER_A,
  LOWER_CASE,
  MINUS,
  OPEN_BRACE,
  PLUS,
  POINT,
  SPACE,
  TAB,
  ZERO,
} from '../../columnar/ascii.js'

export function isWhitespace(byte: number): boolean {
  return byte === SPACE || byte === LINE_FEED || byte === CARRIAGE_RETURN || byte === TAB
}

export function isOpener(byte: number): boolean {
  return (byte | LOWER_CASE) === OPEN_BRACE
}

export function isCloser(byte: number): boolean {
  return (byte | LOWER_CASE) === CLOSE_BRACE
}

/** Whether the byte can be part of a number or a literal. */
export function isWordByte(byte: number): boolean {
  return (
    ((byte | LOWER_CASE) - LOWER_A) >>> 0 < 26 ||
    (byte - ZERO) >>> 0 <= 9 ||
    byte === MINUS ||
    byte === POINT ||
    byte === PLUS
  )
}
