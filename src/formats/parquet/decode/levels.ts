import { toDataView } from '../../../columnar/arrays.js'
import { ByteSink } from '../../../columnar/byte-sink.js'
import { NO_BYTES } from '../../../columnar/column.js'
import type { MemoryPool } from '../../../kernels/memory-pool.js'
import { getBitWidth } from '../../encodings/bits.js'
import { ByteCursor, createCorruptDataError } from '../../encodings/varint.js'
import { Encoding, type PageHeader, PageType, Physical } from '../metadata.js'
import { HybridDecoder } from './hybrid.js'
import type { Page } from './pages.js'
import type { Leaf } from './schema.js'

const RANGE_ERROR_REASON = 'a page has a level above the maximum that its schema allows'
const RUN_OF_ONE = 2

/** Finds the repetition and definition levels of each data page of a column. */
export class PageLevels {
  readonly repetitions: HybridDecoder
  readonly definitions: HybridDecoder
  /** Holds levels that cannot be read in place. */
  private copy?: ByteSink

  constructor(
    private readonly leaf: Leaf,
    private readonly pool: MemoryPool,
  ) {
    this.repetitions = new HybridDecoder(pool, RANGE_ERROR_REASON)
    this.definitions = new HybridDecoder(pool, RANGE_ERROR_REASON)
  }

  /** Points the decoders at the levels of a data page, and returns the rest of it. */
  async startPage({ type, data, dataV2 }: PageHeader, page: Page): Promise<{ encoding: number; values: Uint8Array }> {
    const [repetitionBits, definitionBits] = [getBitWidth(this.leaf.repetition), getBitWidth(this.leaf.definition)]
    if (type === PageType.DataV2 && dataV2 !== undefined) {
      const cursor = new ByteCursor(page.body)
      this.repetitions.reset(cursor.readBytes(dataV2.repetitionBytes), repetitionBits)
      this.definitions.reset(cursor.readBytes(dataV2.definitionBytes), definitionBits)
      return { encoding: dataV2.encoding, values: cursor.readBytes(cursor.remaining) }
    }
    const { encoding, numValues, repetitionEncoding, definitionEncoding } = data as NonNullable<typeof data>
    // A version 1 page starts with each kind of levels that it has, after its byte length.
    const kindCount = Math.sign(repetitionBits) + Math.sign(definitionBits)
    const cursor = new ByteCursor(page.longPage ? await page.longPage.readValues(kindCount, 0) : page.body)
    let repetitions = readLevelBytes(cursor, repetitionEncoding, repetitionBits, numValues)
    let definitions = readLevelBytes(cursor, definitionEncoding, definitionBits, numValues)
    if (page.longPage || repetitionEncoding !== Encoding.Rle || definitionEncoding !== Encoding.Rle) {
      this.copy ??= new ByteSink(0, this.pool)
      this.copy.length = 0
      for (const levels of [repetitions, definitions]) this.copy.append(levels)
      definitions = this.copy.getWrittenBytes().subarray(repetitions.length)
      repetitions = this.copy.getWrittenBytes().subarray(0, repetitions.length)
    }
    this.repetitions.reset(repetitions, repetitionBits)
    this.definitions.reset(definitions, definitionBits)
    return { encoding, values: cursor.readBytes(cursor.remaining) }
  }
}

/** Whether the page's values can be decoded while it is still being decompressed. */
export function canStreamPage({ type, data, dataV2 }: PageHeader, { element, repetition, definition }: Leaf): boolean {
  if (element.type === Physical.Boolean) return false
  if (type === PageType.DataV2) return dataV2?.encoding === Encoding.Plain
  return (
    type === PageType.Data &&
    data?.encoding === Encoding.Plain &&
    (repetition === 0 || data.repetitionEncoding === Encoding.Rle) &&
    (definition === 0 || data.definitionEncoding === Encoding.Rle)
  )
}

/** The levels at the cursor of a version 1 page, in the hybrid encoding. */
function readLevelBytes(cursor: ByteCursor, encoding: number, levelBits: number, levelCount: number): Uint8Array {
  if (levelBits === 0) return NO_BYTES
  if (encoding === Encoding.Rle) return cursor.readBytes(toDataView(cursor.readBytes(4)).getInt32(0, true))
  if (encoding !== Encoding.BitPacked || levelBits > 8)
    throw createCorruptDataError(`a page's levels have encoding ${encoding}`)
  // The deprecated BIT_PACKED encoding packs levels from the high bit. Each becomes a run of one.
  const packed = cursor.readBytes(Math.ceil((levelCount * levelBits) / 8))
  const runs = new Uint8Array(2 * levelCount)
  for (let index = 0, bit = 0; index < levelCount; index++, bit += levelBits) {
    const pair = (packed[bit >> 3] << 8) | packed[(bit >> 3) + 1]
    runs[2 * index] = RUN_OF_ONE
    runs[2 * index + 1] = (pair >> (16 - levelBits - (bit & 7))) & ((1 << levelBits) - 1)
  }
  return runs
}
