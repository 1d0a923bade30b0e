import { isUtf8 } from 'node:buffer'
import { ensureCapacity } from '../../columnar/arrays.js'
import { ColumnBuilder } from '../../columnar/builder.js'
import { NO_INTS } from '../../columnar/column.js'
import { createColumnMatcher } from '../../columnar/column-matcher.js'
import { FieldBuffer } from '../../columnar/parsing/field-buffer.js'
import { FieldParser } from '../../columnar/parsing/field-parser.js'
import { CAST_SYNTAX } from '../../columnar/parsing/syntax.js'
import { type Field, formatType } from '../../columnar/types.js'
import type { TypeStatistics } from '../../inference/type-statistics.js'
import { getAddress, MemoryPool } from '../../kernels/memory-pool.js'
import type { InvalidRecord, ParseResult, ReadPlan, TextLayout, TextParser, TextWindow } from '../reader.js'
import { NOT_UTF8 } from './encoding.js'
import { InputBuffer, type TextRange } from './input-buffer.js'
import { NullMarkers } from './null-markers.js'

const BATCH_BYTES = 2 ** 19
const MAX_BATCH_VALUES = 2 ** 17

export interface LinesLayout extends TextLayout {
  /** LF, which includes a CR before it, or CR. */
  newline: number
}

type LineError = Pick<InvalidRecord, 'reason' | 'column'>

/** Reads each line, even an empty one, as a row with one string. */
export class LineParser implements TextParser<LinesLayout> {
  private readonly pool = new MemoryPool()
  private readonly input = new InputBuffer(this.pool)
  private readonly parser = new FieldParser(this.pool)
  private readonly lines = new FieldBuffer(this.pool)
  /** The same lines, with nulls. */
  private readonly values = new FieldBuffer(this.pool)
  private readonly columnName: string
  private readonly columnIndex: number
  private readonly isProjected: boolean
  private readonly builders: ColumnBuilder[]
  private readonly nullMarkers: Uint8Array[]
  private rowLines: Int32Array = NO_INTS
  private hasTypeMismatch = false

  constructor(private readonly plan: ReadPlan) {
    const { job, fields } = plan
    this.columnName = job.columns?.length === 1 ? job.columns[0] : 'line'
    this.columnIndex = fields.findIndex(({ name }) => name === this.columnName)
    this.isProjected = createColumnMatcher(plan.projection, plan.ignoreCase)(this.columnName)
    this.builders = fields.map(({ type }) => new ColumnBuilder(type, this.pool))
    const field: Field | undefined = fields[this.columnIndex]
    const emptyLine = field?.declared && field.type.kind !== 'string' ? [''] : []
    this.nullMarkers = new NullMarkers([...(job.null ?? []), ...emptyLine], this.pool).getMarkers(
      this.columnName,
      false,
    )
  }

  parse(window: TextWindow, { newline }: LinesLayout): ParseResult {
    const { lines, builders } = this
    const range = this.input.scanBatch(window, BATCH_BYTES, (range) => this.indexLines(range, newline))
    const getLineOffset = (line: number) => lines.getStart(line) - range.bytes.byteOffset
    const isValidText = isUtf8(range.bytes.subarray(0, getLineOffset(lines.length)))
    for (const builder of builders) builder.reset()
    this.hasTypeMismatch = false
    this.rowLines = ensureCapacity(this.rowLines, lines.length, 0, this.pool)
    const { rowLines } = this
    const bad: InvalidRecord[] = []
    let line = 0
    let rowCount = 0
    while (line < lines.length && (bad.length === 0 || this.plan.job.rejects !== undefined)) {
      const validEnd = isValidText ? lines.length : this.findInvalidLine(line)
      const end = this.appendLines(line, validEnd)
      this.pool.kernels.writeRowRange(line, end - line, getAddress(rowLines) + 4 * rowCount)
      rowCount += end - line
      line = end
      if (end === lines.length) break
      bad.push({
        ...(end < validEnd ? this.describeRejection() : { reason: NOT_UTF8 }),
        line,
        record: this.getText(line),
      })
      line++
    }
    for (const builder of builders) builder.padTo(rowCount)
    const position = window.positionBase + window.start
    const member = { name: this.columnName, position, typeStatistics: { verbatim: 'string' } satisfies TypeStatistics }
    const lacksLastLineEnd = getLineOffset(line) > range.end
    return {
      batch: { length: rowCount, columns: builders.map((builder) => builder.finish()) },
      next: window.start + Math.min(getLineOffset(line), range.end),
      lines: lacksLastLineEnd ? line - 1 : line,
      rowLines,
      getRecordText: (row) => this.getText(rowLines[row]),
      invalidRecords: bad,
      typeStatistics: { fields: this.isProjected ? [member] : [] },
      hasTypeMismatch: this.hasTypeMismatch,
    }
  }

  close(): void {
    this.pool.release()
  }

  private indexLines({ bytes, stop, end, isFinal }: TextRange, newline: number): number {
    const { lines, values } = this
    const { kernels } = this.pool
    const maxLineCount = Math.min(stop, Math.ceil(MAX_BATCH_VALUES / Math.max(this.builders.length, 1)))
    const text = bytes.byteOffset
    lines.resize(maxLineCount + 1)
    lines.length = kernels.indexTextLines(text, text + stop, text + end, isFinal, newline, lines.address, maxLineCount)
    values.resize(lines.length)
    kernels.copyMemory(values.address, lines.address, lines.length * lines.stride)
    values.replaceNullMarkers(this.nullMarkers, false)
    return lines.length
  }

  private getText(line: number): string {
    return this.parser.getText(this.lines, line) as string
  }

  private findInvalidLine(start: number): number {
    const { lines } = this
    const memory = lines.getMemory()
    let line = start
    while (line < lines.length && isUtf8(memory.subarray(lines.getStart(line), lines.getEnd(line)))) line++
    return line
  }

  /** Appends the lines `[start, end)`, and returns the first that makes a bad row, or `end`. */
  private appendLines(start: number, end: number): number {
    const { parser, values, columnIndex } = this
    if (!this.isProjected || start === end) return end
    if (columnIndex < 0) {
      this.hasTypeMismatch = !this.plan.closed
      return this.plan.closed ? start : end
    }
    const builder = this.builders[columnIndex]
    const { type, declared } = this.plan.fields[columnIndex]
    if (type.kind === 'json' && !declared) {
      for (let line = start; line < end; line++) {
        const text = parser.getText(values, line)
        if (text === null) builder.appendNulls()
        else builder.appendString(JSON.stringify(text))
      }
      return end
    }
    const fields = { address: values.address, stride: values.stride, length: end }
    const rejectedLine = parser.append(fields, start, builder, CAST_SYNTAX)
    if (declared) return rejectedLine
    this.hasTypeMismatch ||= rejectedLine < end
    return end
  }

  private describeRejection(): LineError {
    const { columnName: column, columnIndex } = this
    if (columnIndex < 0) return { reason: 'the schema given with --schema has no such column', column }
    return { reason: `the line does not fit ${formatType(this.plan.fields[columnIndex].type)}`, column }
  }
}
