import { CLOSE_BRACKET, QUOTE } from '../../columnar/ascii.js'
import { decodeUtf8 } from '../../columnar/column.js'
import { MarquetryError } from '../../job/error.js'
import { MAX_NESTING } from '../../job/limits.js'
import { MALFORMED, ScanLimit, TRUNCATED } from '../../kernels/assembly/json/layout.js'
import type { InvalidRecord, TextWindow } from '../reader.js'
import { getExcerpt, RecordError } from './errors.js'
import { Framing } from './framing.js'
import { isSequence, type JsonLayout } from './layout.js'
import type { JsonScanner } from './scanner.js'
import type { Shredder } from './shredder.js'
import { countLines, findLineEnd, findNonWhitespace } from './text-search.js'
import { isCloser, isOpener } from './tokens.js'

const MAX_BATCH_REJECTS = 10_000
/** A window has grown past this for one record, which is not shredded until all of it is there. */
const OVERSIZED_WINDOW_BYTES = 64 * 2 ** 20
/** A bad record that stops the job may never end, so it is reported once the window has this much of it. */
const MAX_AWAITED_BYTES = 2 ** 18
const MAX_TRACKED_OPENERS = 2 ** 16

/** One pass over the records of a batch: shreds the valid ones, and lists and passes the others. */
export class RecordReader {
  readonly badRecords: InvalidRecord[] = []
  private readonly framing: Framing
  /** The starts of the records that an earlier pass found invalid, in descending order. */
  private readonly invalidStarts: number[]
  /** The line of the record that caused the last error. */
  private errorLine = 0
  private unclosedOpeners?: Set<number>

  constructor(
    private readonly scanner: JsonScanner,
    private readonly shredder: Shredder,
    private readonly layout: JsonLayout,
    private readonly allowsRejects: boolean,
  ) {
    this.framing = new Framing(scanner, layout)
    this.invalidStarts = [...shredder.rows.errors.keys()].sort((left, right) => right - left)
  }

  /** Afterwards the shredder's `recordStart` and the scanner's `lineCount` tell where the batch ends. */
  read({ start, first }: TextWindow, stop: number): void {
    const { scanner, shredder } = this
    shredder.reset(start, stop, this.layout)
    if (first && !isSequence(this.layout) && !this.enterArray(start)) return
    if (scanner.end - shredder.recordStart > OVERSIZED_WINDOW_BYTES && this.seemsTruncated(shredder.recordStart)) return
    while (shredder.recordStart < stop && !shredder.isBatchFull) {
      try {
        this.shredRecords(stop)
      } catch (thrown) {
        const error = this.toRecordError(thrown)
        const next = this.isTruncation(error) ? undefined : this.reject(error)
        if (next === undefined) {
          scanner.lineCount = this.errorLine
          return
        }
        shredder.recordStart = next
        if (!this.allowsRejects || this.badRecords.length === MAX_BATCH_REJECTS) return
      }
    }
  }

  /** Passes an empty array at the start of the file. Returns false if that takes more bytes. */
  private enterArray(start: number): boolean {
    const { scanner } = this
    if (start === scanner.end && scanner.isFinal) scanner.throwExpected("a value or ']'", start)
    if (scanner.bytes[start] !== CLOSE_BRACKET) return true
    try {
      this.shredder.recordStart = this.framing.skipArrayEnd(start)
      return true
    } catch (error) {
      if (!this.isTruncation(error)) throw error
      scanner.lineCount = 0
      return false
    }
  }

  private shredRecords(stop: number): void {
    const { shredder, invalidStarts } = this
    const { recordStart, rows } = shredder
    while ((invalidStarts.at(-1) ?? stop) < recordStart) invalidStarts.pop()
    this.errorLine = this.scanner.lineCount
    if (invalidStarts.at(-1) === recordStart) throw rows.errors.get(recordStart)?.error
    try {
      if (this.unclosedOpeners?.has(recordStart)) this.shredSingleLine(recordStart)
      else this.shredUntil(Math.min(stop, invalidStarts.at(-1) ?? stop))
    } catch (error) {
      this.errorLine = rows.lines[rows.rowCount]
      throw error
    }
  }

  private shredUntil(stop: number): void {
    this.shredder.shredRecords(stop, (start, end) => this.framing.findNextRecord(start, end))
  }

  /** Finds the error of a line that is never closed, without following it through all the lines that nest in it. */
  private shredSingleLine(start: number): void {
    const { bytes } = this.scanner
    const next = this.findNextLine(start)
    const opener = bytes[next]
    if (isOpener(opener)) bytes[next] = 0
    try {
      this.shredUntil(start + 1)
    } finally {
      bytes[next] = opener
    }
  }

  private findNextLine(start: number): number {
    const { bytes, end } = this.scanner
    return findNonWhitespace(bytes, findLineEnd(bytes, start, end), end)
  }

  /** Unclosed lines nest in one another, so a limit that a line exceeds only with those below it is that line's error. */
  private toRecordError(thrown: unknown): RecordError {
    if (thrown instanceof RecordError) return thrown
    const { scanner } = this
    const spansLines = this.layout.framing === 'lines' && scanner.lineCount > this.errorLine
    if (!spansLines || !(thrown instanceof MarquetryError) || thrown.code !== 'limit') throw thrown
    const { recordStart } = this.shredder
    const next = this.findNextLine(recordStart)
    const isClosed = scanner.findValueEnd(recordStart, ScanLimit.LineEnd) >= 0
    if (isClosed || !isOpener(scanner.bytes[next])) throw thrown
    this.unclosedOpeners ??= findUnclosedOpeners(scanner, recordStart)
    return new RecordError(next, thrown.reason)
  }

  private seemsTruncated(start: number): boolean {
    const { bytes, end, isFinal } = this.scanner
    if (isFinal) return false
    const limit = this.layout.framing === 'lines' ? ScanLimit.LineEnd : ScanLimit.UnclosedString
    const valueEnd = this.scanner.findValueEnd(start, limit)
    return valueEnd < 0 ? valueEnd === TRUNCATED : findNonWhitespace(bytes, valueEnd, end) === end
  }

  private isTruncation(error: unknown): boolean {
    return error instanceof RecordError && error.offset >= this.scanner.end && !this.scanner.isFinal
  }

  /** Lists the current record as bad, and returns the start of the next; or undefined where that takes more bytes. */
  private reject(error: RecordError): number | undefined {
    const { scanner, errorLine: line, layout } = this
    const { bytes } = scanner
    const { recordStart: start, rows } = this.shredder
    const end = this.framing.findBadRecordEnd(start)
    // An error past the end of an array's item lies in the framing.
    if (end === MALFORMED || (end >= 0 && error.offset > end && !isSequence(layout))) throw error
    if (end === TRUNCATED && (this.allowsRejects || scanner.end - start < MAX_AWAITED_BYTES)) return undefined
    const recordEnd = end === TRUNCATED ? findLineEnd(bytes, start, scanner.end) : end
    scanner.lineCount = line + countLines(bytes, start, recordEnd)
    let next = recordEnd
    try {
      if (end !== TRUNCATED) next = this.framing.findRecordAfterBad(end)
    } catch (framingError) {
      if (this.isTruncation(framingError)) return undefined
      throw framingError instanceof RecordError && framingError.offset < scanner.end ? error : framingError
    }
    const linesBelow = error.offset > recordEnd ? 0 : countLines(bytes, start, error.offset)
    const isUnclosed = error.offset > recordEnd && isOpener(bytes[start])
    let reason = isUnclosed ? 'the record is not closed at the end of its line' : error.reason
    if (linesBelow > 0) reason += ` (${linesBelow} ${linesBelow === 1 ? 'line' : 'lines'} further down)`
    if (layout.hasSharedLines) reason += ` (in the record ${getExcerpt(bytes, start, recordEnd)})`
    const column = isUnclosed ? undefined : error.column
    this.badRecords.push({
      line,
      rowsBefore: rows.rowCount,
      reason,
      column,
      record: decodeUtf8(bytes, start, recordEnd),
    })
    return next
  }
}

/** The offsets of the brackets from `start` on that stay open around more than `MAX_NESTING` others that stay open. */
function findUnclosedOpeners(scanner: JsonScanner, start: number): Set<number> {
  const { bytes, end } = scanner
  const openers: number[] = []
  for (let offset = start; offset < end && openers.length < MAX_TRACKED_OPENERS; offset++) {
    if (isOpener(bytes[offset])) openers.push(offset)
    else if (isCloser(bytes[offset])) openers.pop()
    else if (bytes[offset] === QUOTE) {
      const stringEnd = scanner.findValueEnd(offset, ScanLimit.LineEnd)
      offset = stringEnd >= 0 ? stringEnd - 1 : findLineEnd(bytes, offset, end)
    }
  }
  return new Set(openers.slice(0, -MAX_NESTING))
}
