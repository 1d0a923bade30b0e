import type { Batch, RejectRow } from '../../columnar/batch.js'
import { ByteSink } from '../../columnar/byte-sink.js'
import { NO_BYTES } from '../../columnar/column.js'
import { type RowFormat, RowFormatter } from '../../columnar/formatting/row-formatter.js'
import { addCount, type Counts } from '../../job/report.js'
import { MemoryPool } from '../../kernels/memory-pool.js'
import { Scratch } from '../../kernels/scratch.js'
import type { Assembler, EncodedChunk, Encoder } from '../writer.js'

const CHUNK_BYTES = 2 ** 20
const INVALID_JSON_EVENT = 'values of json columns written as strings, not being valid JSON'
const FORMULA_EVENT = 'fields that a spreadsheet may run as formulas (--for-spreadsheet keeps them as text)'

export interface LineFormat extends RowFormat {
  /** How many bytes of the suffix a chunk's last row omits, because the assembler writes them between chunks. */
  separatorLength?: number
  /** The reason and the column for a row that fails the check, from the index of the field at fault. */
  describeRejection?(fieldIndex: number): [reason: string, column: string]
}

/** The encoder of every format that has one row to a line. */
export class LineEncoder implements Encoder<null> {
  private readonly pool = new MemoryPool()
  private readonly staging = new Scratch(this.pool)
  private readonly output = new ByteSink(2 ** 14, this.pool)
  private readonly formatter: RowFormatter
  private boundBatch: Batch | undefined
  private rowCount = 0

  constructor(private readonly format: LineFormat) {
    this.formatter = new RowFormatter(format, this.pool, this.staging)
  }

  get isFull(): boolean {
    return this.output.length >= CHUNK_BYTES
  }

  write(batch: Batch, start: number, reject: RejectRow): number {
    const { formatter, format } = this
    if (start === 0 || batch !== this.boundBatch) this.bind(batch, start)
    let row = start
    while (row < batch.length && (row === start || !this.isFull)) {
      const nextRow = formatter.formatRows(this.output, row, batch.length, CHUNK_BYTES)
      this.rowCount += nextRow - row
      row = nextRow
      if (formatter.rejectedFieldIndex >= 0 && format.describeRejection)
        reject(row++, ...format.describeRejection(formatter.rejectedFieldIndex))
    }
    return row
  }

  finishChunk(): EncodedChunk<null> | undefined {
    const { formatter, output, rowCount } = this
    const counts: Counts = {}
    addCount(counts, INVALID_JSON_EVENT, formatter.invalidJsonCount)
    addCount(counts, FORMULA_EVENT, formatter.formulaCount)
    const byteCount = output.length - (this.format.separatorLength ?? 0)
    this.discard()
    return rowCount === 0
      ? undefined
      : { bytes: output.bytes.subarray(0, byteCount), rows: rowCount, meta: null, counts }
  }

  discard(): void {
    this.formatter.invalidJsonCount = 0
    this.formatter.formulaCount = 0
    this.output.length = 0
    this.rowCount = 0
  }

  close(): void {
    this.pool.release()
  }

  private bind(batch: Batch, start: number): void {
    this.staging.reset()
    this.formatter.bind(
      batch.columns.map((column) => column.rawText ?? column),
      start,
      batch.length,
    )
    this.boundBatch = batch
  }
}

/** The assembler of a file that is a header and then its lines. */
export function createLineAssembler(header: Uint8Array = NO_BYTES): Assembler<null> {
  return { createHeader: () => header, appendChunk: () => undefined, createFooter: () => NO_BYTES }
}
