import { LOWER_CASE } from '../../columnar/ascii.js'
import type { ColumnBuilder } from '../../columnar/builder.js'
import type { ByteSink } from '../../columnar/byte-sink.js'
import { cleanText } from '../../columnar/clean-text.js'
import { type Column, getLayout, Layout } from '../../columnar/column.js'
import { INT64, STRING } from '../../columnar/types.js'
import { defineScalarFunction, type FunctionDefinition } from '../call.js'
import { castExpr } from '../coerce.js'
import { createNull, type Expr } from '../expression.js'
import { checkBytes } from '../gather.js'
import { createRowwiseExpr, type RowFunction } from '../rowwise.js'
import { appendChars, countCodePoints, findBytes, skipBack, skipForward, skipSpaces, skipSpacesBack } from '../utf8.js'
import { getStringBytes, getStringEnd, getStringStart } from '../values.js'

const LETTERS = 26
const SPACE = Uint8Array.of(0x20)

export function appendText(sink: ByteSink, column: Column, row: number): void {
  sink.append(getStringBytes(column), getStringStart(column, row), getStringEnd(column, row))
}

/** Changes the case of ASCII text in place, and leaves any other to the runtime's tables. */
function createCaseConverter(firstLetter: string, convert: (text: string) => string): RowFunction {
  const first = firstLetter.charCodeAt(0)
  return (out, row, a) => {
    const source = getStringBytes(a)
    const start = getStringStart(a, row)
    const end = getStringEnd(a, row)
    out.data.reserve(end - start)
    const { bytes } = out.data
    let to = out.data.length
    for (let at = start; at < end; at++) {
      const byte = source[at]
      if (byte > 0x7f) return out.appendString(convert(a.getString(row)))
      bytes[to++] = (byte - first) >>> 0 < LETTERS ? byte ^ LOWER_CASE : byte
    }
    out.data.length = to
    out.endBytes()
  }
}

const toLower = createCaseConverter('A', (text) => text.toLowerCase())

export function createLowerCase(text: Expr): Expr {
  return createRowwiseExpr(STRING, [text], toLower)
}

function defineTrim(left: boolean, right: boolean): FunctionDefinition {
  const kernel: RowFunction = (out, row, a, b: Column | undefined) => {
    const bytes = getStringBytes(a)
    let start = getStringStart(a, row)
    let end = getStringEnd(a, row)
    if (b === undefined) {
      if (left) start = skipSpaces(bytes, start, end)
      return out.appendBytes(bytes, start, right ? skipSpacesBack(bytes, start, end) : end)
    }
    while (left && start < end && containsCharacter(b, row, bytes, start, skipForward(bytes, start, end, 1))) {
      start = skipForward(bytes, start, end, 1)
    }
    while (right && start < end && containsCharacter(b, row, bytes, skipBack(bytes, start, end, 1), end)) {
      end = skipBack(bytes, start, end, 1)
    }
    out.appendBytes(bytes, start, end)
  }
  return defineScalarFunction(['text', 'text'], STRING, kernel, 1)
}

function containsCharacter(characters: Column, row: number, bytes: Uint8Array, start: number, end: number): boolean {
  return (
    findBytes(
      getStringBytes(characters),
      getStringStart(characters, row),
      getStringEnd(characters, row),
      bytes,
      start,
      end,
    ) >= 0
  )
}

/** The offset `count` code points into a value; or, if it is negative, from its end. */
function getCodePointOffset(column: Column, row: number, count: number): number {
  return (count < 0 ? skipBack : skipForward)(
    getStringBytes(column),
    getStringStart(column, row),
    getStringEnd(column, row),
    Math.abs(count),
  )
}

/** Appends `count` code points of a filler that repeats. */
function appendFiller(out: ColumnBuilder, bytes: Uint8Array, start: number, end: number, count: number): void {
  const each = countCodePoints(bytes, start, end)
  if (each === 0 || count <= 0) return
  const times = Math.floor(count / each)
  checkBytes(out.data.length + times * (end - start))
  for (let i = 0; i < times; i++) out.data.append(bytes, start, end)
  out.data.append(bytes, start, skipForward(bytes, start, end, count % each))
}

function definePadding(before: boolean): FunctionDefinition {
  const kernel: RowFunction = (out, row, a, b, c: Column | undefined) => {
    const missing = b.getNumber(row) - countCodePoints(getStringBytes(a), getStringStart(a, row), getStringEnd(a, row))
    if (!before) appendText(out.data, a, row)
    if (c === undefined) appendFiller(out, SPACE, 0, 1, missing)
    else appendFiller(out, getStringBytes(c), getStringStart(c, row), getStringEnd(c, row), missing)
    if (before) appendText(out.data, a, row)
    out.endBytes()
  }
  return defineScalarFunction(['text', 'integer', 'text'], STRING, kernel, 1)
}

/** A function from the bytes of text or binary to text. */
function defineEncoding(encode: (bytes: Uint8Array) => string): FunctionDefinition {
  return (call) => {
    const arg = call.checkArity(1).getArg(0)
    const bytes = getLayout(arg.type) === Layout.Bytes ? arg : call.getArg(0, 'text')
    return createRowwiseExpr(STRING, [bytes], (out, row, a) => {
      appendChars(out.data, encode(a.getBytes(row)))
      out.endBytes()
    })
  }
}

export const TEXT: Record<string, FunctionDefinition> = {
  lower: defineScalarFunction(['text'], STRING, toLower),
  upper: defineScalarFunction(
    ['text'],
    STRING,
    createCaseConverter('a', (text) => text.toUpperCase()),
  ),
  trim: defineTrim(true, true),
  ltrim: defineTrim(true, false),
  rtrim: defineTrim(false, true),
  lpad: definePadding(true),
  rpad: definePadding(false),
  left: defineScalarFunction(['text', 'integer'], STRING, (out, row, a, b) => {
    out.appendBytes(getStringBytes(a), getStringStart(a, row), getCodePointOffset(a, row, b.getNumber(row)))
  }),
  right: defineScalarFunction(['text', 'integer'], STRING, (out, row, a, b) => {
    const count = b.getNumber(row)
    out.appendBytes(
      getStringBytes(a),
      count === 0 ? getStringEnd(a, row) : getCodePointOffset(a, row, -count),
      getStringEnd(a, row),
    )
  }),
  substr: defineScalarFunction(
    ['text', 'integer', 'integer'],
    STRING,
    (out, row, a, b, c: Column | undefined) => {
      const position = b.getNumber(row)
      const count = c === undefined ? Infinity : c.getNumber(row)
      if (position === 0) return 'positions in text count from 1'
      if (count < 0) return 'the length is negative'
      const start = getCodePointOffset(a, row, position > 0 ? position - 1 : position)
      out.appendBytes(getStringBytes(a), start, skipForward(getStringBytes(a), start, getStringEnd(a, row), count))
    },
    1,
  ),
  repeat: defineScalarFunction(['text', 'integer'], STRING, (out, row, a, b) => {
    const each = countCodePoints(getStringBytes(a), getStringStart(a, row), getStringEnd(a, row))
    appendFiller(out, getStringBytes(a), getStringStart(a, row), getStringEnd(a, row), each * b.getNumber(row))
    out.endBytes()
  }),
  concat: (call) =>
    createRowwiseExpr(
      STRING,
      call.getArgs().map((arg) => castExpr(arg, STRING)),
      (out, row, _a, _b, _c, all) => {
        for (const part of all) if (!part.isNull(row)) appendText(out.data, part, row)
        out.endBytes()
      },
      { takesNulls: true },
    ),
  clean_text(call) {
    const text = call.checkArity(1).getArg(0, 'text')
    return text.unknown ? createNull(STRING) : { type: STRING, evaluate: (scope) => cleanText(text.evaluate(scope)) }
  },
  byte_length(call) {
    const arg = call.checkArity(1).getArg(0)
    const bytes = getLayout(arg.type) === Layout.Bytes ? arg : call.getArg(0, 'text')
    return createRowwiseExpr(INT64, [bytes], (out, row, a) =>
      out.appendInt(getStringEnd(a, row) - getStringStart(a, row)),
    )
  },
  url_decode: defineScalarFunction(['text'], STRING, (out, row, a) => {
    try {
      return out.appendString(decodeURIComponent(a.getString(row)))
    } catch {
      return 'the text is not valid percent-encoded UTF-8'
    }
  }),
  url_encode: defineScalarFunction(['text'], STRING, (out, row, a) =>
    out.appendString(encodeURIComponent(a.getString(row))),
  ),
  hex: defineEncoding((bytes) => Buffer.from(bytes).toString('hex')),
  base64: defineEncoding((bytes) => Buffer.from(bytes).toString('base64')),
  md5: defineEncoding((bytes) => computeDigest('md5', bytes)),
  sha256: defineEncoding((bytes) => computeDigest('sha256', bytes)),
}

function computeDigest(algorithm: string, bytes: Uint8Array): string {
  // Loaded on demand, since it adds to the start of every thread.
  return process.getBuiltinModule('node:crypto').hash(algorithm, bytes, 'hex')
}
