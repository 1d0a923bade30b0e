import type { Batch, RejectRow } from '../../../columnar/batch.js'
import { ByteSink } from '../../../columnar/byte-sink.js'
import { createColumnView } from '../../../columnar/cast-column.js'
import { Column } from '../../../columnar/column.js'
import { stageColumn } from '../../../columnar/linear-memory.js'
import type { Field } from '../../../columnar/types.js'
import { MemoryPool } from '../../../kernels/memory-pool.js'
import { type Scratch, withScratch } from '../../../kernels/scratch.js'
import { RowRanges } from '../../encodings/selection.js'
import type { EncodedChunk, Encoder } from '../../writer.js'
import { type ChunkCompression, writeChunks } from '../compression.js'
import { ROW_INDEX, STRIPE_FOOTER, STRIPE_STATISTICS, type Stream, StreamKind } from '../messages.js'
import { encodeMessage } from '../protobuf.js'
import type { ColumnWriter, EncodedColumn } from './column.js'
import { createWriters, listColumnTypes } from './schema.js'
import { createStatisticsMessage, mergeStatistics, type RunningStatistics } from './statistics.js'
import { findUnsupportedRows } from './timestamps.js'

export const ROW_INDEX_STRIDE = 10_000
const STRIPE_BYTES = 16 * 2 ** 20
/** Keeps stripes worth pruning and reading in parallel when their values take almost no space. */
const MAX_STRIPE_ROWS = 1_000_000
const WIDE_TABLE_COLUMNS = 100

export interface StripeMetadata {
  indexLength: number
  dataLength: number
  footerLength: number
  /** A StripeStatistics message. */
  encodedStatistics: Uint8Array
  /** By column id. */
  statistics: RunningStatistics[]
  storedBytes: number[]
}

export class StripeEncoder implements Encoder<StripeMetadata> {
  isFull = false
  private rowCount = 0
  private readonly pool = new MemoryPool()
  private readonly rowRanges = new RowRanges(this.pool)
  private readonly writers: ColumnWriter[] = []
  /** The indices of the top-level columns that have a timestamp at any depth. */
  private readonly timestampColumns: number[]
  /** Blocks are compressed as they fill, while they are in the cache, and are buffered here in any order. */
  private readonly chunkBuffer = new ByteSink(0)
  private readonly output = new ByteSink(0)

  constructor(
    private readonly fields: Field[],
    private readonly compression: ChunkCompression,
  ) {
    const isWideTable = listColumnTypes(fields).length > WIDE_TABLE_COLUMNS
    createWriters({ pool: this.pool, rowRanges: this.rowRanges, isWideTable }, { kind: 'struct', fields }, this.writers)
    const hasTimestamp = (field: Field) => listColumnTypes([field]).some(({ kind }) => kind === 'timestamp')
    this.timestampColumns = [...fields.keys()].filter((index) => hasTimestamp(fields[index]))
  }

  write(batch: Batch, startRow: number, onInvalidRow: RejectRow): number {
    return withScratch((scratch) => {
      const root = new Column(this.writers[0].type, batch.length)
      root.children = batch.columns.map((column) => stageTree(column, scratch))
      let start = startRow
      while (start < batch.length && !this.isFull) {
        const end = Math.min(batch.length, start + ROW_INDEX_STRIDE - (this.rowCount % ROW_INDEX_STRIDE))
        const rows = this.selectSupportedRows(root.children, start, end, scratch, onInvalidRow)
        start = end
        if (rows.length === 0) continue
        this.writers[0].write(root, rows, scratch)
        this.rowCount += rows.length
        if (this.rowCount % ROW_INDEX_STRIDE === 0) this.endRowGroup()
        this.compressBlocks()
        this.isFull = this.getBufferedBytes() >= STRIPE_BYTES || this.rowCount >= MAX_STRIPE_ROWS
      }
      return start
    })
  }

  finishChunk(): EncodedChunk<StripeMetadata> | undefined {
    const { rowCount } = this
    if (rowCount === 0) return undefined
    if (rowCount % ROW_INDEX_STRIDE !== 0) this.endRowGroup()
    const meta = this.writeStripe()
    this.discard()
    return { bytes: this.output.getWrittenBytes(), rows: rowCount, meta }
  }

  discard(): void {
    for (const writer of this.writers) writer.reset()
    this.rowCount = this.chunkBuffer.length = 0
    this.isFull = false
  }

  close(): void {
    this.pool.release()
  }

  private getBufferedBytes(): number {
    return this.writers.reduce((sum, writer) => sum + writer.bufferedBytes, 0)
  }

  private compressBlocks(): void {
    const { writers, compression, chunkBuffer } = this
    // Untouched pages cost nothing, while growing by doubling would leave copies for the garbage collector.
    if (chunkBuffer.length > STRIPE_BYTES / 16) chunkBuffer.reserve(STRIPE_BYTES * 1.25 - chunkBuffer.length)
    for (const { streams } of writers)
      for (const stream of streams) stream.compress(compression, chunkBuffer, 'complete blocks')
  }

  private endRowGroup(): void {
    for (const writer of this.writers) writer.endRowGroup()
  }

  private selectSupportedRows(
    columns: Column[],
    start: number,
    end: number,
    scratch: Scratch,
    onInvalidRow: RejectRow,
  ): Int32Array {
    const rejected = new Map<number, [reason: string, column: string]>()
    for (const index of this.timestampColumns) {
      for (const [row, reason] of findUnsupportedRows(columns[index], start, end, scratch.kernels)) {
        if (!rejected.has(row)) rejected.set(row, [reason, this.fields[index].name])
      }
    }
    for (const [row, [reason, column]] of [...rejected].sort(([a], [b]) => a - b)) onInvalidRow(row, reason, column)
    const rows = this.rowRanges.getRange(start, end)
    return rejected.size === 0 ? rows : scratch.stageArray(rows.filter((row) => !rejected.has(row)))
  }

  private writeStripe(): StripeMetadata {
    const { writers, compression, output } = this
    const rowIndex = new ByteSink()
    const [indexStreams, dataStreams]: Stream[][] = [[], []]
    const storedBytes: number[] = []
    output.length = 0
    output.reserve(Math.ceil(this.chunkBuffer.length * 1.25))
    const columns = writers.map((writer, columnId) => {
      const encoded = writer.finish()
      const [indexStart, dataStart] = [rowIndex.length, output.length]
      dataStreams.push(...this.writeStreams(encoded, columnId))
      const entries = writer.rowGroups.map((statistics, rowGroup) => ({
        positions: encoded.indexedStreams.flatMap((stream) => stream.getPositions(rowGroup, compression)),
        statistics: createStatisticsMessage(writer.type, statistics),
      }))
      writeChunks(encodeMessage(ROW_INDEX, { entries }), compression, rowIndex)
      indexStreams.push({ kind: StreamKind.RowIndex, column: columnId, length: rowIndex.length - indexStart })
      storedBytes.push(output.length - dataStart)
      return encoded.encoding
    })
    const [indexLength, dataLength] = [rowIndex.length, output.length]
    // The index comes first in a stripe, but depends on how the data compressed.
    output.reserve(indexLength)
    output.bytes.copyWithin(indexLength, 0, dataLength).set(rowIndex.getWrittenBytes())
    output.length += indexLength
    const footer = { streams: [...indexStreams, ...dataStreams], columns, writerTimezone: 'UTC' }
    writeChunks(encodeMessage(STRIPE_FOOTER, footer), compression, output)

    const statistics = writers.map(({ rowGroups }) => rowGroups.reduce(mergeStatistics))
    const encodedStatistics = encodeMessage(STRIPE_STATISTICS, {
      columns: writers.map(({ type }, columnId) => createStatisticsMessage(type, statistics[columnId])),
    })
    const footerLength = output.length - indexLength - dataLength
    return { indexLength, dataLength, footerLength, encodedStatistics, statistics, storedBytes }
  }

  /** Appends one column's streams to the output, and returns their entries for the stripe footer. */
  private writeStreams({ indexedStreams, unindexedStreams = [] }: EncodedColumn, columnId: number): Stream[] {
    const { compression, chunkBuffer, output } = this
    return [...indexedStreams, ...unindexedStreams].map((stream) => {
      stream.compress(compression, chunkBuffer, 'all')
      return { kind: stream.kind, column: columnId, length: stream.copyTo(output, chunkBuffer) }
    })
  }
}

/** The column with its own arrays and those of its descendants in linear memory. */
function stageTree(column: Column, scratch: Scratch): Column {
  if (column.length === 0) return column
  const staged = stageColumn(column, scratch)
  if (column.children.length === 0) return staged
  return Object.assign(createColumnView(staged, staged.type), {
    children: column.children.map((child) => stageTree(child, scratch)),
  })
}
