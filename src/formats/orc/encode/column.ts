import type { Column } from '../../../columnar/column.js'
import type { DataType } from '../../../columnar/types.js'
import type { MemoryPool } from '../../../kernels/memory-pool.js'
import type { Scratch } from '../../../kernels/scratch.js'
import { MinMax } from '../../encodings/min-max.js'
import { type RowRanges, selectFlaggedRange, selectValidRows } from '../../encodings/selection.js'
import { type ColumnEncoding, Encoding, StreamKind } from '../messages.js'
import { BooleanRunEncoder, IntegerRunEncoder } from './run-length.js'
import { createStatistics, MAX_BOUND_BYTES, type RunningStatistics } from './statistics.js'
import type { OutputStream } from './stream.js'

/** One column's part of a stripe. */
export interface EncodedColumn {
  encoding: ColumnEncoding
  /** The streams that have positions in the row index, in the order of those. */
  indexedStreams: OutputStream[]
  unindexedStreams?: OutputStream[]
}

/** What the writers of one file's columns share. */
export interface WriterContext {
  readonly pool: MemoryPool
  readonly rowRanges: RowRanges
  readonly isWideTable: boolean
}

/** Buffers one column of one stripe. It handles nulls and row groups, and a subclass the values. */
export abstract class ColumnWriter {
  readonly children: ColumnWriter[] = []
  /** The statistics of each row group that has ended. */
  readonly rowGroups: RunningStatistics[] = []
  readonly streams: OutputStream[] = []
  protected statistics = createStatistics()
  protected readonly pool: MemoryPool
  private minMax: MinMax | undefined
  private readonly present: BooleanRunEncoder

  constructor(
    protected readonly context: WriterContext,
    readonly type: DataType,
  ) {
    this.pool = context.pool
    this.present = new BooleanRunEncoder(StreamKind.Present, context.pool)
  }

  get bufferedBytes(): number {
    return this.streams.reduce((sum, stream) => sum + stream.bufferedBytes, this.present.bufferedBytes)
  }

  /** Adds these rows of a staged column. They are in ascending order, and all belong to the current row group. */
  write(column: Column, rows: Int32Array, scratch: Scratch): void {
    if (rows.length === 0) return
    const { valid } = column
    this.present.appendFlags(valid === null ? 0 : gatherFlags(valid, rows, scratch), rows.length)
    const validRows =
      valid !== null && isRange(rows)
        ? selectFlaggedRange(valid, rows[0], rows[0] + rows.length, scratch)
        : selectValidRows(column, rows, scratch)
    this.statistics.valueCount += validRows.length
    this.statistics.hasNull ||= validRows.length < rows.length
    if (validRows.length > 0) this.writeValues(column, validRows, scratch)
  }

  endRowGroup(): void {
    this.present.endRowGroup()
    this.endValues(this.statistics)
    this.rowGroups.push(this.statistics)
    this.statistics = createStatistics()
  }

  /** Called once, after the last row group has ended. */
  finish(): EncodedColumn {
    const encoded = this.finishValues()
    const hasNull = this.rowGroups.some((rowGroup) => rowGroup.hasNull)
    return hasNull ? { ...encoded, indexedStreams: [this.present.finish(), ...encoded.indexedStreams] } : encoded
  }

  reset(): void {
    this.rowGroups.length = 0
    this.statistics = createStatistics()
    this.minMax?.reset()
    this.present.reset()
    for (const stream of this.streams) stream.reset()
  }

  /** `rows` are not null, and there is at least one. */
  protected abstract writeValues(column: Column, rows: Int32Array, scratch: Scratch): void

  protected updateBounds(column: Column, rows: Int32Array, scratch: Scratch): void {
    this.minMax ??= new MinMax(this.type, this.pool, MAX_BOUND_BYTES)
    this.minMax.update(column, rows, scratch)
  }

  protected endValues(rowGroup: RunningStatistics): void {
    for (const stream of this.streams) stream.endRowGroup()
    rowGroup.bounds = this.minMax?.getBounds()
    this.minMax?.reset()
  }

  protected finishValues(): EncodedColumn {
    const hasIntegers = this.streams.some((stream) => stream instanceof IntegerRunEncoder)
    return { encoding: { kind: hasIntegers ? Encoding.DirectV2 : Encoding.Direct }, indexedStreams: this.streams }
  }

  /** The order of the calls is that of the positions in the row index. */
  protected addStream<S extends OutputStream>(stream: S): S {
    this.streams.push(stream)
    return stream
  }
}

/** Whether ascending rows, of which there is at least one, are consecutive. */
export function isRange(rows: Int32Array): boolean {
  return rows[rows.length - 1] - rows[0] === rows.length - 1
}

/** The address of the flags of some ascending rows, side by side. */
export function gatherFlags(flags: Uint8Array, rows: Int32Array, scratch: Scratch): number {
  if (isRange(rows)) return flags.byteOffset + rows[0]
  const target = scratch.allocate(rows.length)
  scratch.kernels.gatherValues(flags.byteOffset, 1, rows.byteOffset, rows.length, target)
  return target
}
