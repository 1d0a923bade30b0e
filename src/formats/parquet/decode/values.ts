import { ensureCapacity } from '../../../columnar/arrays.js'
import { ColumnBuilder } from '../../../columnar/builder.js'
import { ByteSink } from '../../../columnar/byte-sink.js'
import { type Column, Layout, NO_INTS } from '../../../columnar/column.js'
import { getValueArray, getValueBytes } from '../../../columnar/linear-memory.js'
import { takeRows } from '../../../columnar/take.js'
import { formatType } from '../../../columnar/types.js'
import { MarquetryError } from '../../../job/error.js'
import type { Kernels } from '../../../kernels/instance.js'
import type { MemoryPool } from '../../../kernels/memory-pool.js'
import { withScratch } from '../../../kernels/scratch.js'
import { exceedsType } from '../../encodings/precision.js'
import { areUtf8 } from '../../encodings/text.js'
import { ByteCursor, createCorruptDataError } from '../../encodings/varint.js'
import { Encoding, Physical } from '../metadata.js'
import { transcodeToPlain } from './delta.js'
import { createShortPageError, HybridDecoder } from './hybrid.js'
import { getStoredBytes, readPlain, skipPlain } from './plain.js'
import type { Leaf } from './schema.js'

/** Collects a leaf's values, without its nulls, from page after page, and then spreads them over a batch's rows. */
export class ValueDecoder {
  private readonly kernels: Kernels
  private readonly values: ColumnBuilder
  private readonly cursor = new ByteCursor()
  private readonly hybrid: HybridDecoder
  private transcodedPage?: ByteSink
  private encoding: 'plain' | 'dictionary' | 'rle' = 'plain'
  /** The next bit of a page of PLAIN booleans. */
  private bitOffset = 0
  private entries?: ColumnBuilder
  private dictionary?: Column
  /** Byte strings stay as indices for as long as all the batch's pages use the dictionary. */
  private indices: Int32Array = NO_INTS
  private indexCount = 0
  /** The values before this one are known to be valid, as those from a dictionary are. */
  private validatedCount = 0

  constructor(
    private readonly leaf: Leaf,
    private readonly pool: MemoryPool,
  ) {
    this.kernels = pool.kernels
    this.values = new ColumnBuilder(leaf.type, pool)
    const isBoolean = leaf.type.kind === 'bool'
    this.hybrid = new HybridDecoder(
      pool,
      isBoolean ? 'a boolean is neither 0 nor 1' : 'an index exceeds its dictionary',
    )
  }

  /** How many values the batch has so far. */
  get valueCount(): number {
    return this.values.length + this.indexCount
  }

  startChunk(): void {
    this.dictionary = undefined
  }

  startBatch(): void {
    this.values.reset()
    this.indexCount = this.validatedCount = 0
  }

  /** `page`, here and below, is in linear memory. */
  setDictionary(page: Uint8Array, entryCount: number): void {
    if (entryCount < 0 || this.dictionary !== undefined || this.values.layout === Layout.Bools)
      throw createCorruptDataError('a column chunk has an unexpected dictionary page')
    this.entries ??= new ColumnBuilder(this.leaf.type, this.pool)
    this.entries.reset()
    readPlain(this.kernels, new ByteCursor(page), entryCount, this.leaf.element, this.entries)
    this.dictionary = validateValues(this.entries.finish())
  }

  startPage(encoding: number, page: Uint8Array, levelCount: number): void {
    const { element } = this.leaf
    this.bitOffset = 0
    if (encoding === Encoding.RleDictionary || encoding === Encoding.PlainDictionary) {
      this.encoding = 'dictionary'
      this.hybrid.reset(page.subarray(1), page[0] ?? 0)
    } else if (encoding === Encoding.Rle && element.type === Physical.Boolean) {
      this.encoding = 'rle'
      this.hybrid.reset(page.subarray(4), 1)
    } else if (encoding === Encoding.Plain) {
      this.encoding = 'plain'
      this.cursor.reset(page)
    } else {
      this.transcodedPage ??= new ByteSink(0, this.pool)
      transcodeToPlain(encoding, page, element, levelCount, this.transcodedPage)
      this.startPage(Encoding.Plain, this.transcodedPage.getWrittenBytes(), levelCount)
    }
  }

  readValues(valueCount: number): void {
    if (valueCount === 0) return
    if (this.encoding === 'dictionary') this.readIndices(valueCount)
    else if (this.values.layout === Layout.Bools) this.readBooleans(valueCount)
    else {
      if (this.indexCount > 0) this.resolveIndices()
      readPlain(this.kernels, this.cursor, valueCount, this.leaf.element, this.values)
    }
  }

  skipValues(valueCount: number): void {
    if (this.encoding !== 'plain') this.hybrid.skipValues(valueCount)
    else if (this.values.layout === Layout.Bools) this.skipBits(valueCount)
    else skipPlain(this.kernels, this.cursor, valueCount, getStoredBytes(this.leaf.element))
  }

  /** The column of `rowCount` rows that has the values where `valid` is 1. */
  finishBatch(rowCount: number, valid: Uint8Array | null): Column {
    const { kernels, values, indexCount, valueCount } = this
    values.reserve(indexCount > 0 ? 0 : rowCount - valueCount)
    const column = values.finish()
    if (this.validatedCount < values.length) validateValues(column)
    column.length = rowCount
    column.valid = valid
    if (indexCount > 0) {
      this.indices = ensureCapacity(this.indices, rowCount, valueCount, this.pool)
      column.ints = this.indices
      column.dictionary = this.dictionary ?? null
    }
    if (valid === null) return column
    if (indexCount > 0) kernels.spreadValues(column.ints.byteOffset, 4, valid.byteOffset, valueCount, rowCount)
    else if (column.layout === Layout.Bytes)
      kernels.spreadOffsets(column.offsets.byteOffset, valid.byteOffset, valueCount, rowCount)
    else
      kernels.spreadValues(
        getValueArray(column).byteOffset,
        getValueBytes(column),
        valid.byteOffset,
        valueCount,
        rowCount,
      )
    return column
  }

  private readIndices(valueCount: number): void {
    const { indexCount } = this
    this.indices = ensureCapacity(this.indices, indexCount + valueCount, indexCount, this.pool)
    this.hybrid.readWords(this.indices.byteOffset + 4 * indexCount, valueCount, this.dictionary?.length ?? 0)
    this.indexCount += valueCount
    if (this.values.layout !== Layout.Bytes || this.values.length > 0) this.resolveIndices()
  }

  private resolveIndices(): void {
    const { values, indexCount } = this
    const dictionary = this.dictionary as Column
    if (this.validatedCount === values.length) this.validatedCount += indexCount
    this.indexCount = 0
    if (values.layout === Layout.Bytes) {
      const entries = this.indices.subarray(0, indexCount)
      withScratch((scratch) => values.appendRange(takeRows(dictionary, entries, scratch), 0, indexCount))
      return
    }
    values.reserve(indexCount)
    const valueBytes = getValueBytes(values)
    const target = (values.layout === Layout.Ints ? values.ints : values.floats).byteOffset + valueBytes * values.length
    this.kernels.gatherValues(
      getValueArray(dictionary).byteOffset,
      valueBytes,
      this.indices.byteOffset,
      indexCount,
      target,
    )
    values.length += indexCount
  }

  private readBooleans(valueCount: number): void {
    const { values } = this
    values.reserve(valueCount)
    const target = values.bools.byteOffset + values.length
    if (this.encoding === 'rle') this.hybrid.readFlags(target, valueCount)
    else this.kernels.unpackFlags(this.cursor.bytes.byteOffset, this.skipBits(valueCount), valueCount, target)
    values.length += valueCount
  }

  /** Returns the offset of the first bit. */
  private skipBits(bitCount: number): number {
    if (this.bitOffset + bitCount > 8 * this.cursor.end) throw createShortPageError()
    this.bitOffset += bitCount
    return this.bitOffset - bitCount
  }
}

/** A value outside its type would be truncated by any writer that stores the type more narrowly. */
function validateValues(column: Column): Column {
  const { type } = column
  if ((type.kind === 'string' || type.kind === 'json') && !areUtf8(column.bytes, column.offsets, 0, column.length))
    throw new MarquetryError('data', 'a string is not valid UTF-8')
  if (exceedsType(column)) throw new MarquetryError('data', `a value does not fit its type, ${formatType(type)}`)
  return column
}
