import { ensureCapacity } from '../../../columnar/arrays.js'
import type { ByteSink } from '../../../columnar/byte-sink.js'
import { Column, NO_INTS } from '../../../columnar/column.js'
import { formatColumn } from '../../../columnar/formatting/format.js'
import { stageColumn } from '../../../columnar/linear-memory.js'
import { takeRows } from '../../../columnar/take.js'
import { STRING } from '../../../columnar/types.js'
import { type Scratch, withScratch } from '../../../kernels/scratch.js'
import { DictionaryEncoder } from '../../encodings/dictionary-encoder.js'
import { resolveDictionary } from '../../encodings/selection.js'
import { Encoding, StreamKind } from '../messages.js'
import { ColumnWriter, type EncodedColumn, type WriterContext } from './column.js'
import { IntegerRunEncoder } from './run-length.js'
import { copyBound, type RunningStatistics } from './statistics.js'
import { OutputStream } from './stream.js'

/** A dictionary is kept when its entries occur at least this often on average. */
const MIN_OCCURRENCES = 2
const SORT_WORKSPACE_BYTES_PER_ENTRY = 32

/** Consecutive values, with their lengths. Binary columns have no other encoding. */
export class DirectWriter extends ColumnWriter {
  protected readonly data = this.addStream(new OutputStream(StreamKind.Data, this.pool))
  protected readonly lengths = this.addStream(new IntegerRunEncoder(StreamKind.Length, this.pool, 'unsigned'))

  protected writeValues(column: Column, rows: Int32Array, scratch: Scratch): void {
    this.writeDirect(column, rows, this.statistics, scratch)
  }

  protected writeDirect(column: Column, rows: Int32Array, rowGroup: RunningStatistics, scratch: Scratch): void {
    const [values, indices] = resolveDictionary(column, rows, scratch)
    const byteCount = this.lengths.appendLengths(values.offsets, indices)
    const start = values.offsets[indices[0]]
    const end = values.offsets[indices[indices.length - 1] + 1]
    // Rows ascend, so they are adjacent if they fill their range. Dictionary entries are in any order.
    if (values === column && end - start === byteCount) this.data.buffer.append(values.bytes, start, end)
    else gatherStrings(values, indices, byteCount, this.data.buffer, scratch)
    rowGroup.sum += byteCount
    if (this.type.kind !== 'binary' && this.type.kind !== 'uuid') this.updateBounds(values, indices, scratch)
  }
}

function gatherStrings(
  values: Column,
  rows: Int32Array,
  byteCount: number,
  output: ByteSink,
  { kernels }: Scratch,
): void {
  const target = output.reserveAddress(byteCount)
  kernels.gatherOrcStrings(values.bytes.byteOffset, values.offsets.byteOffset, rows.byteOffset, rows.length, target)
  output.length += byteCount
}

/** Decimals of more digits than ORC has. */
export class DecimalTextWriter extends DirectWriter {
  constructor(context: WriterContext) {
    super(context, STRING)
  }

  protected override writeValues(column: Column, rows: Int32Array, scratch: Scratch): void {
    const text = formatColumn(takeRows(column, rows))
    super.writeValues(stageColumn(text, scratch), this.context.rowRanges.getRange(0, rows.length), scratch)
  }
}

/** Keeps indices into a dictionary while that is smaller, and otherwise writes the stripe's values directly. */
export class StringWriter extends DirectWriter {
  private readonly dictionary = new DictionaryEncoder(this.type, this.pool, this.context.isWideTable)
  private readonly dictionaryData = new OutputStream(StreamKind.DictionaryData, this.pool)
  private readonly ranks = new IntegerRunEncoder(StreamKind.Data, this.pool, 'unsigned')
  private indices: Int32Array = NO_INTS
  private indexCount = 0
  private isDirect = false

  /** Part of the values' full size counts too, which limits the stripe's growth if the dictionary overflows late. */
  override get bufferedBytes(): number {
    const { byteLength, entryCount } = this.dictionary
    if (this.isDirect || entryCount === 0) return super.bufferedBytes
    return super.bufferedBytes + byteLength + this.indexCount * Math.max(4, byteLength / entryCount / 2)
  }

  override reset(): void {
    super.reset()
    this.dictionary.reset()
    this.dictionaryData.reset()
    this.ranks.reset()
    this.indexCount = 0
    this.isDirect = false
  }

  protected override writeValues(column: Column, rows: Int32Array, scratch: Scratch): void {
    if (!this.isDirect) {
      this.indices = ensureCapacity(this.indices, this.indexCount + rows.length, this.indexCount, this.pool)
      const target = this.indices.byteOffset + 4 * this.indexCount
      if (this.dictionary.encode(column, rows, target, scratch)) this.indexCount += rows.length
      else this.fallBackToDirect(scratch)
    }
    if (this.isDirect) super.writeValues(column, rows, scratch)
  }

  protected override endValues(rowGroup: RunningStatistics): void {
    if (this.isDirect) super.endValues(rowGroup)
  }

  protected override finishValues(): EncodedColumn {
    return withScratch((scratch) => {
      const minIndexCount = Math.max(1, this.dictionary.entryCount * MIN_OCCURRENCES)
      if (!this.isDirect && this.indexCount < minIndexCount) this.fallBackToDirect(scratch)
      return this.isDirect ? super.finishValues() : this.finishDictionary(scratch)
    })
  }

  private fallBackToDirect(scratch: Scratch): void {
    this.isDirect = true
    const dictionary = this.dictionary.getEntries()
    let start = 0
    for (const rowGroup of [...this.rowGroups, this.statistics]) {
      const count = Math.min(rowGroup.valueCount, this.indexCount - start)
      const column = Object.assign(new Column(this.type, count), { dictionary, ints: this.indices.subarray(start) })
      if (count > 0) this.writeDirect(column, this.context.rowRanges.getRange(0, count), rowGroup, scratch)
      if (rowGroup !== this.statistics) this.endValues(rowGroup)
      start += count
    }
  }

  private finishDictionary(scratch: Scratch): EncodedColumn {
    const { lengths, dictionaryData, ranks } = this
    const entries = this.dictionary.getEntries()
    const { order, entryRanks } = sortEntries(entries, scratch)
    gatherStrings(entries, order, lengths.appendLengths(entries.offsets, order), dictionaryData.buffer, scratch)
    lengths.endRowGroup()
    const rankBounds = scratch.ints(2)
    const getBound = (index: number) => copyBound(entries.getBytes(order[rankBounds[index]]))
    let indices = this.indices.byteOffset
    for (const rowGroup of this.rowGroups) {
      const count = rowGroup.valueCount
      const target = ranks.appendValues(count)
      const offsets = entries.offsets.byteOffset
      rowGroup.sum = scratch.kernels.gatherOrcRanks(
        offsets,
        entryRanks.byteOffset,
        indices,
        count,
        rankBounds.byteOffset,
        target,
      )
      if (count > 0) rowGroup.bounds = [getBound(0), getBound(1)]
      ranks.endRowGroup()
      indices += 4 * count
    }
    const encoding = { kind: Encoding.DictionaryV2, dictionarySize: entries.length }
    return { encoding, indexedStreams: [ranks], unindexedStreams: [lengths, dictionaryData] }
  }
}

/** The entry at each rank, and the rank of each entry, in the order of their bytes. `entries` is in linear memory. */
export function sortEntries(
  { bytes, offsets, length }: Column,
  scratch: Scratch,
): { order: Int32Array; entryRanks: Int32Array } {
  const [order, entryRanks] = [scratch.ints(length), scratch.ints(length)]
  const workspace = scratch.allocate(SORT_WORKSPACE_BYTES_PER_ENTRY * length)
  scratch.kernels.sortOrcDictionary(
    bytes.byteOffset,
    offsets.byteOffset,
    length,
    workspace,
    order.byteOffset,
    entryRanks.byteOffset,
  )
  return { order, entryRanks }
}
