import type { Batch } from '../../../columnar/batch.js'
import type { Column } from '../../../columnar/column.js'
import { copyColumn, sliceColumn } from '../../../columnar/slice.js'
import type { Field } from '../../../columnar/types.js'
import type { ByteSource } from '../../../job/bytes.js'
import { MarquetryError } from '../../../job/error.js'
import { Arena } from '../../../kernels/arena.js'
import { MemoryPool } from '../../../kernels/memory-pool.js'
import { getBatchBytes } from '../../batch-size.js'
import { rebaseColumn } from '../../encodings/spark-calendar.js'
import { createCorruptDataError } from '../../encodings/varint.js'
import { RecordAssembler } from './assemble.js'
import { ColumnChunkDecoder } from './column-chunk.js'
import type { Chunk, RowGroupMetadata } from './footer.js'
import { openChunks, PageBuffers } from './pages.js'
import { DECODED_LEVEL_BYTES, isTooWide, type RowRange } from './row-ranges.js'
import type { FileSchema } from './schema.js'

const BATCH_ROW_COUNT = { min: 8, max: 2 ** 16 }

/** Where the decoders stand after a range, so that a later range of the same row group continues from there. */
interface Position {
  rowGroup: number
  leaves: readonly number[]
  row: number
}

/** Decodes ranges of a file's row groups into batches, one range at a time. */
export class RowGroupDecoder {
  private readonly pagePool = new MemoryPool()
  private readonly decoderPool = new MemoryPool()
  /** Holds a range that was decoded column by column. */
  private readonly rangePool = new MemoryPool()
  private readonly buffers = new PageBuffers(this.pagePool)
  /** By the leaf's position in the file. */
  private readonly decoders = new Map<number, ColumnChunkDecoder>()
  private readonly assemblers = new Map<number, RecordAssembler>()
  private position?: Position

  constructor(
    private readonly source: ByteSource,
    private readonly layout: FileSchema,
    private readonly fields: readonly Field[],
    /** For each leaf, whether its dates are in the Julian calendar. */
    private readonly isJulian: readonly boolean[],
  ) {}

  /** The given top-level columns of the range. */
  async *readColumns(range: RowRange, metadata: RowGroupMetadata, columns: readonly number[]): AsyncGenerator<Batch> {
    const rowCount = range.endRow - range.startRow
    if (rowCount === 0) return
    const chunks = columns.flatMap((column) => this.listLeaves(column)).map((leaf) => metadata.chunks[leaf])
    const batchRowCount = getBatchRowCount(chunks, metadata.rows, rowCount)
    if (rowCount < metadata.rows && isTooWide(chunks))
      yield* this.readColumnByColumn(range, metadata, columns, batchRowCount)
    else yield* this.readBatches(range, metadata, columns, batchRowCount)
  }

  /** Decodes one leaf, to find its errors. */
  async scanLeaf(range: RowRange, metadata: RowGroupMetadata, leaf: number): Promise<void> {
    for await (const _ of this.readLeaves(range, metadata, [leaf], BATCH_ROW_COUNT.max));
  }

  async close(): Promise<void> {
    await this.closePages()
    for (const pool of [this.pagePool, this.decoderPool, this.rangePool]) pool.release()
  }

  private listLeaves(column: number): number[] {
    const { nodes, leaves } = this.layout
    const firstLeaf = nodes[column].leaf
    return Array.from(
      { length: (nodes[column + 1]?.leaf ?? leaves.length) - firstLeaf },
      (_, index) => firstLeaf + index,
    )
  }

  private async *readBatches(
    range: RowRange,
    metadata: RowGroupMetadata,
    columns: readonly number[],
    batchRowCount: number,
  ): AsyncGenerator<Batch> {
    const leaves = [...new Set(columns)].flatMap((column) => this.listLeaves(column))
    const assemblers = columns.map((column) => this.getAssembler(column))
    for await (const { length, columns: values } of this.readLeaves(range, metadata, leaves, batchRowCount))
      yield { length, columns: assemblers.map((assembler) => assembler.buildColumn(values, this.decoders)) }
  }

  /** Holds the decoded range in place of the columns' pages, each of which is freed before the next column is read. */
  private async *readColumnByColumn(
    range: RowRange,
    metadata: RowGroupMetadata,
    columns: readonly number[],
    batchRowCount: number,
  ): AsyncGenerator<Batch> {
    const rowCount = range.endRow - range.startRow
    const decodedColumns: Column[] = []
    this.rangePool.clear()
    for (const column of columns) {
      await this.discardDecoders()
      for await (const batch of this.readBatches(range, metadata, [column], rowCount))
        decodedColumns.push(copyColumn(batch.columns[0], this.rangePool))
    }
    const batchArena = new Arena(this.rangePool)
    for (let row = 0; row < rowCount; row += batchRowCount) {
      const length = Math.min(batchRowCount, rowCount - row)
      batchArena.reset()
      yield { length, columns: decodedColumns.map((column) => sliceColumn(column, row, row + length, batchArena)) }
    }
  }

  /** The batches' columns are indexed by the leaf's position in the file. */
  private async *readLeaves(
    range: RowRange,
    { rows: rowCount, chunks }: RowGroupMetadata,
    leaves: number[],
    batchRowCount: number,
  ): AsyncGenerator<Batch> {
    const { rowGroup, startRow, endRow } = range
    if (startRow === endRow) return
    try {
      const skippedRowCount = startRow - (await this.seekRowGroup(range, leaves, chunks))
      for (let row = startRow; row < endRow; row += batchRowCount) {
        const length = Math.min(batchRowCount, endRow - row)
        const isLast = row + length === rowCount
        yield { length, columns: await this.readBatch(leaves, row === startRow ? skippedRowCount : 0, length, isLast) }
      }
      if (endRow < rowCount) this.position = { rowGroup, leaves, row: endRow }
    } finally {
      if (this.position === undefined) await this.closePages()
    }
  }

  private getAssembler(column: number): RecordAssembler {
    const assembler =
      this.assemblers.get(column) ??
      new RecordAssembler(this.layout.nodes[column], this.fields[column].type, this.decoderPool)
    this.assemblers.set(column, assembler)
    return assembler
  }

  private getDecoder(leafIndex: number): ColumnChunkDecoder {
    let decoder = this.decoders.get(leafIndex)
    if (decoder === undefined) {
      const leaf = this.layout.leaves[leafIndex]
      decoder = new ColumnChunkDecoder(leaf, this.layout.nodes[leaf.column].children.length === 0, this.decoderPool)
      this.decoders.set(leafIndex, decoder)
    }
    return decoder
  }

  private async closePages(): Promise<void> {
    for (const decoder of this.decoders.values()) if (decoder.hasOpenPage) await decoder.closePage()
  }

  private async discardDecoders(): Promise<void> {
    await this.closePages()
    this.position = undefined
    this.decoders.clear()
    this.assemblers.clear()
    this.decoderPool.clear()
  }

  /** Puts the decoders at or before the start of the range, and returns their row. */
  private async seekRowGroup({ rowGroup, startRow }: RowRange, leaves: number[], chunks: Chunk[]): Promise<number> {
    const { position } = this
    this.position = undefined
    if (position?.rowGroup === rowGroup && position.row <= startRow && position.leaves.join() === leaves.join())
      return position.row
    await this.closePages()
    const readers = await openChunks(
      this.source,
      leaves.map((leaf) => chunks[leaf]),
      this.buffers,
    )
    for (const [index, leaf] of leaves.entries()) this.getDecoder(leaf).startChunk(readers[index])
    return 0
  }

  private async readBatch(
    leaves: number[],
    skippedRowCount: number,
    rowCount: number,
    isLast: boolean,
  ): Promise<Column[]> {
    const columns: Column[] = []
    for (const leaf of leaves) {
      const decoder = this.getDecoder(leaf)
      try {
        if (skippedRowCount > 0) {
          decoder.startBatch(skippedRowCount, true)
          while (!decoder.decodeAvailable()) await decoder.loadPage()
        }
        decoder.startBatch(rowCount, false)
        while (!decoder.decodeAvailable()) await decoder.loadPage()
        columns[leaf] = decoder.finishBatch()
        if (isLast && !decoder.isFinished) throw createCorruptDataError('a column has more rows than its row group')
        if (this.isJulian[leaf]) rebaseColumn(columns[leaf])
      } catch (error) {
        throw error instanceof MarquetryError ? error.at({ column: decoder.leaf.path }) : error
      }
    }
    return columns
  }
}

/** Divides a range of `rangeRowCount` rows evenly into batches of about the preferred size. */
function getBatchRowCount(chunks: readonly Chunk[], rowCount: number, rangeRowCount: number): number {
  const decodedBytes = chunks.reduce(
    (sum, chunk) => sum + chunk.uncompressedSize + DECODED_LEVEL_BYTES * chunk.numValues,
    1,
  )
  const preferredCount = Math.floor((getBatchBytes(chunks.length, 'decoded') * rowCount) / decodedBytes)
  const maxCount = Math.max(BATCH_ROW_COUNT.min, Math.min(BATCH_ROW_COUNT.max, preferredCount))
  return Math.ceil(rangeRowCount / Math.ceil(rangeRowCount / maxCount))
}
