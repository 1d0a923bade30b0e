import { ensureCapacity } from '../../../columnar/arrays.js'
import { type Column, NO_BYTES, NO_INTS } from '../../../columnar/column.js'
import { MarquetryError } from '../../../job/error.js'
import type { Kernels } from '../../../kernels/instance.js'
import type { MemoryPool } from '../../../kernels/memory-pool.js'
import { createCorruptDataError } from '../../encodings/varint.js'
import { Encoding, type PageHeader, PageType } from '../metadata.js'
import { canStreamPage, PageLevels } from './levels.js'
import type { LongPage } from './long-page.js'
import type { PageReader } from './pages.js'
import { getStoredBytes } from './plain.js'
import type { Leaf } from './schema.js'
import { ValueDecoder } from './values.js'

/** Repetition levels are read this far ahead, to find where the batch's last row ends. */
const LOOK_AHEAD_LEVEL_COUNT = 4096
/** A few bytes of runs can state any number of list items. */
const MAX_BATCH_LEVEL_COUNT = 2 ** 27
/** Skipped levels are decoded at most this many at a time. */
const MAX_SKIP_LEVEL_COUNT = 2 ** 14

/** Reads one leaf column, a batch of whole rows at a time, with their levels. */
export class ColumnChunkDecoder {
  /** The batch's levels. Each array is unused where its level can only be 0. */
  repetitionLevels: Int32Array = NO_INTS
  private definitionLevels: Int32Array = NO_INTS
  levelCount = 0
  /** Whether every level of the batch is a value, in which case `definitionLevels` is not written. */
  private isDense = true
  private readonly kernels: Kernels
  private readonly values: ValueDecoder
  private readonly pageLevels: PageLevels
  private valid: Uint8Array = NO_BYTES
  private pages!: PageReader
  private longPage?: LongPage
  private remainingChunkLevels = 0
  private remainingPageLevels = 0
  /** The repetition levels that have been read after the batch's. */
  private lookAheadCount = 0
  /** The rows that the batch has yet to start, and whether its last one is known to have ended. */
  private remainingRows = 0
  private isBatchComplete = false
  private isSkipping = false
  /** The values whose levels have been read, and which a long page has yet to supply. */
  private pendingValueCount?: number

  /** The definition levels of a top-level column are its validity. */
  constructor(
    readonly leaf: Leaf,
    private readonly isTopLevel: boolean,
    private readonly pool: MemoryPool,
  ) {
    this.kernels = pool.kernels
    this.values = new ValueDecoder(leaf, pool)
    this.pageLevels = new PageLevels(leaf, pool)
  }

  get isFinished(): boolean {
    return this.remainingChunkLevels === 0
  }

  get hasOpenPage(): boolean {
    return this.longPage !== undefined
  }

  startChunk(pages: PageReader): void {
    if (pages.chunk.type !== this.leaf.element.type)
      throw createCorruptDataError(
        `a column chunk has physical type ${pages.chunk.type}, and its column ${this.leaf.element.type}`,
      )
    this.pages = pages
    this.remainingChunkLevels = pages.chunk.numValues
    this.remainingPageLevels = this.lookAheadCount = this.levelCount = 0
    this.pendingValueCount = undefined
    this.values.startChunk()
  }

  async closePage(): Promise<void> {
    await this.longPage?.close()
    this.longPage = undefined
  }

  /** Starts to read, or to skip, `rowCount` rows. */
  startBatch(rowCount: number, isSkipping: boolean): void {
    this.discardLevels()
    this.remainingRows = rowCount
    this.isSkipping = isSkipping
    this.isBatchComplete = false
    this.values.startBatch()
  }

  /**
   * Returns whether the batch is complete. If not, it is called again after `loadPage`. Most batches need only the
   * current page, and a wide table would spend more time on their promises than on their values.
   */
  decodeAvailable(): boolean {
    while (this.pendingValueCount === undefined && this.remainingChunkLevels > 0 && !this.isBatchComplete) {
      if (this.remainingPageLevels === 0) return false
      this.readLevelsAndValues(this.leaf.repetition === 0 ? this.countFlatLevels() : this.countRepeatedLevels())
      if (this.isSkipping) this.discardLevels()
    }
    if (this.pendingValueCount !== undefined) return false
    if (this.remainingRows > 0) throw createCorruptDataError('a column has fewer rows than its row group')
    return true
  }

  /** Reads the next page, or more of a long one. */
  loadPage(): Promise<void> {
    const { longPage, pendingValueCount } = this
    return longPage && pendingValueCount !== undefined
      ? this.readPendingValues(longPage, pendingValueCount)
      : this.readNextPage()
  }

  finishBatch(): Column {
    const { leaf, levelCount, values } = this
    if (this.isDense) return values.finishBatch(levelCount, null)
    let rowCount = levelCount
    if (!this.isTopLevel) {
      this.valid = ensureCapacity(this.valid, levelCount, 0, this.pool)
      const definitions = this.definitionLevels.byteOffset
      rowCount = this.kernels.assembleLeafValidity(
        definitions,
        levelCount,
        leaf.definition,
        leaf.slot,
        this.valid.byteOffset,
      )
    }
    return values.finishBatch(rowCount, rowCount === values.valueCount ? null : this.valid)
  }

  /** The batch's definition levels, with capacity for `extraCount` more. */
  getDefinitionLevels(extraCount = 0): Int32Array {
    const { levelCount, isDense } = this
    this.definitionLevels = ensureCapacity(
      this.definitionLevels,
      levelCount + extraCount,
      isDense ? 0 : levelCount,
      this.pool,
    )
    if (isDense) this.kernels.fillLevels(this.definitionLevels.byteOffset, levelCount, this.leaf.definition)
    return this.definitionLevels
  }

  private discardLevels(): void {
    const address = this.repetitionLevels.byteOffset
    if (this.lookAheadCount > 0)
      this.kernels.copyMemory(address, address + 4 * this.levelCount, 4 * this.lookAheadCount)
    this.levelCount = 0
    this.isDense = true
  }

  /** Like `countRepeatedLevels`, it returns how many of the page's next levels belong to the batch. */
  private countFlatLevels(): number {
    const count = Math.min(
      this.remainingRows,
      this.remainingPageLevels,
      this.isSkipping ? MAX_SKIP_LEVEL_COUNT : Infinity,
    )
    this.remainingRows -= count
    this.isBatchComplete = this.remainingRows === 0
    return count
  }

  private countRepeatedLevels(): number {
    const { kernels, levelCount } = this
    if (levelCount > MAX_BATCH_LEVEL_COUNT)
      throw new MarquetryError('limit', `a batch of rows holds more than ${MAX_BATCH_LEVEL_COUNT} list items`)
    if (this.lookAheadCount === 0) {
      const readCount = Math.min(LOOK_AHEAD_LEVEL_COUNT, this.remainingPageLevels)
      this.repetitionLevels = ensureCapacity(this.repetitionLevels, levelCount + readCount, levelCount, this.pool)
      const target = this.repetitionLevels.byteOffset + 4 * levelCount
      this.pageLevels.repetitions.readWords(target, readCount, this.leaf.repetition + 1)
      this.lookAheadCount = readCount
    }
    if (this.remainingChunkLevels === this.pages.chunk.numValues && this.repetitionLevels[0] !== 0)
      throw createCorruptDataError('a column starts in the middle of a row')
    const lookAhead = this.repetitionLevels.byteOffset + 4 * levelCount
    const startedRowCount = kernels.countLevels(lookAhead, this.lookAheadCount, 0)
    const count =
      startedRowCount <= this.remainingRows ? this.lookAheadCount : kernels.findRowStart(lookAhead, this.remainingRows)
    this.remainingRows = Math.max(0, this.remainingRows - startedRowCount)
    this.lookAheadCount -= count
    this.isBatchComplete = this.lookAheadCount > 0
    return count
  }

  /** Reads the page's next `levelCount` definition levels, and their values unless the page is long. */
  private readLevelsAndValues(levelCount: number): void {
    const { definition } = this.leaf
    const isDense = definition === 0 || (this.isDense && this.pageLevels.definitions.skipRun(definition, levelCount))
    let valueCount = levelCount
    if (!isDense) valueCount = this.isTopLevel ? this.readValidity(levelCount) : this.readDefinitionLevels(levelCount)
    if (this.longPage !== undefined) this.pendingValueCount = valueCount
    else if (this.isSkipping) this.values.skipValues(valueCount)
    else this.values.readValues(valueCount)
    this.isDense &&= isDense
    this.levelCount += levelCount
    this.remainingPageLevels -= levelCount
    this.remainingChunkLevels -= levelCount
  }

  /** Like `readDefinitionLevels`, it returns how many of the levels are values. */
  private readValidity(flagCount: number): number {
    const { levelCount } = this
    this.valid = ensureCapacity(this.valid, levelCount + flagCount, levelCount, this.pool)
    if (this.isDense && levelCount > 0) this.kernels.fillMemory(this.valid.byteOffset, 1, levelCount)
    return this.pageLevels.definitions.readFlags(this.valid.byteOffset + levelCount, flagCount)
  }

  private readDefinitionLevels(levelCount: number): number {
    const { definition } = this.leaf
    const target = this.getDefinitionLevels(levelCount).byteOffset + 4 * this.levelCount
    this.pageLevels.definitions.readWords(target, levelCount, definition + 1)
    return this.kernels.countLevels(target, levelCount, definition)
  }

  private async readPendingValues(page: LongPage, valueCount: number): Promise<void> {
    this.values.startPage(
      Encoding.Plain,
      await page.readValues(valueCount, getStoredBytes(this.leaf.element)),
      valueCount,
    )
    if (this.remainingPageLevels === 0) await page.readToEnd()
    if (!this.isSkipping) this.values.readValues(valueCount)
    this.pendingValueCount = undefined
  }

  private async readNextPage(): Promise<void> {
    if (this.hasOpenPage) await this.closePage()
    const header = await this.pages.readHeader()
    const levelCount = this.getPageLevelCount(header)
    if (levelCount !== undefined && this.isSkipping && this.leaf.repetition === 0 && levelCount <= this.remainingRows) {
      this.pages.skipBody(header)
      this.remainingChunkLevels -= levelCount
      this.remainingRows -= levelCount
      this.isBatchComplete = this.remainingRows === 0
      return
    }
    const page = await this.pages.readBody(header, canStreamPage(header, this.leaf))
    this.longPage = page.longPage
    if (header.type === PageType.Dictionary) this.values.setDictionary(page.body, header.dictionary?.numValues ?? -1)
    if (levelCount === undefined) return
    const { encoding, values } = await this.pageLevels.startPage(header, page)
    this.values.startPage(encoding, values, levelCount)
    this.remainingPageLevels = levelCount
  }

  /** Undefined unless it is a data page. */
  private getPageLevelCount({ type, data, dataV2 }: PageHeader): number | undefined {
    if (type !== PageType.Data && type !== PageType.DataV2) return undefined
    const levelCount = (type === PageType.Data ? data : dataV2)?.numValues ?? -1
    if (levelCount < 0 || levelCount > this.remainingChunkLevels)
      throw createCorruptDataError(
        `a page has ${levelCount} values, and its column chunk has ${this.remainingChunkLevels} left`,
      )
    return levelCount
  }
}
