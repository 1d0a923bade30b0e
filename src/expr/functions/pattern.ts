import { isAscii } from 'node:buffer'
import type { RE2JS } from 're2js'
import type { Column } from '../../columnar/column.js'
import { toBuffer } from '../../compression/buffer.js'
import type { Expr } from '../expression.js'
import type { Scope } from '../scope.js'
import { getStringBytes, getStringEnd, getStringStart } from '../values.js'
import { type NativePattern, translatePattern } from './native-pattern.js'

/** Text is decoded in ranges of about this size, since a slice of a string costs far less than a decoding. */
const RANGE_BYTES = 2 ** 16

/** The matches in one text, one after another. */
export interface Matcher {
  find(): boolean
  group(index: number): string | null
  start(): number
  end(): number
}

/** A regular expression over the rows of text columns, matched by the runtime where that is safe, and else by RE2. */
export class Pattern {
  /** The text of the last `createMatcher`. */
  text = ''
  private readonly nativePattern: NativePattern | undefined
  private readonly native: NativeMatcher | undefined
  /** A range of a column's bytes, a character for each. */
  private decodedRange = ''
  private from = 0
  private isAscii = false

  constructor(readonly re2: RE2JS) {
    this.nativePattern = translatePattern(re2.pattern())
    this.native = this.nativePattern && new NativeMatcher(this.nativePattern.regexp)
  }

  /** The text to match. Each of its batches lies in the same buffers as the last, so the decoded range is invalidated. */
  wrapSubject(text: Expr): Expr {
    const evaluate = (scope: Scope): Column => {
      this.decodedRange = ''
      return text.evaluate(scope)
    }
    return { ...text, evaluate }
  }

  test(column: Column, row: number): boolean {
    if (this.native === undefined || !this.loadAsciiText(column, row)) return this.re2.test(column.getBytes(row))
    return this.native.reset(this.text).test()
  }

  createMatcher(column: Column, row: number): Matcher {
    if (this.native !== undefined && this.loadAsciiText(column, row)) return this.native.reset(this.text)
    this.text = column.getString(row)
    return this.re2.matcher(this.text)
  }

  /** Sets `text`, if the value is short enough, and ASCII. */
  private loadAsciiText(column: Column, row: number): boolean {
    const start = getStringStart(column, row)
    const end = getStringEnd(column, row)
    if (end - start > (this.nativePattern as NativePattern).longest) return false
    if (start < this.from || end > this.from + this.decodedRange.length) {
      // The rows of a dictionary lie anywhere in it.
      const rangeEnd =
        column.dictionary === null ? Math.min(start + RANGE_BYTES, getStringEnd(column, column.length - 1)) : end
      const bytes = toBuffer(getStringBytes(column)).subarray(start, Math.max(end, rangeEnd))
      this.from = start
      this.decodedRange = bytes.toString('latin1')
      this.isAscii = isAscii(bytes)
    }
    this.text = this.decodedRange.slice(start - this.from, end - this.from)
    return this.isAscii || !/[\x80-\xff]/.test(this.text)
  }
}

class NativeMatcher implements Matcher {
  private text = ''
  private next = 0
  private match: string[] & { index: number } = Object.assign([''], { index: 0 })

  constructor(private readonly regexp: RegExp) {}

  reset(text: string): this {
    this.text = text
    this.next = 0
    return this
  }

  test(): boolean {
    this.regexp.lastIndex = 0
    return this.regexp.test(this.text)
  }

  find(): boolean {
    this.regexp.lastIndex = this.next
    const match = this.regexp.exec(this.text)
    if (match === null) return false
    this.match = match
    this.next = match.index + Math.max(1, match[0].length)
    return true
  }

  group(index: number): string | null {
    return this.match[index] ?? null
  }

  start(): number {
    return this.match.index
  }

  end(): number {
    return this.match.index + this.match[0].length
  }
}
