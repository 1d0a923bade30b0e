// A large row group is offered as several ranges of rows, so that it keeps every thread busy in bounded memory.
import type { Chunk, RowGroupMetadata } from './footer.js'

/** What a level and its value are assumed to need once decoded, however small they are in the file. */
export const DECODED_LEVEL_BYTES = 4
const MAX_UNSPLIT_BYTES = 12 * 2 ** 20
const RANGE_BYTES = 4 * 2 ** 20
/** Ranges that are large only once their nulls and runs are expanded would otherwise become tiny output row groups. */
const MIN_SPARSE_RANGE_ROWS = 2 ** 15
/** A few bytes of metadata can state any size. */
const MAX_RANGE_COUNT = 1024
/** The size at which most writers end a page. */
const TYPICAL_PAGE_BYTES = 2 ** 20
/** The most that the current pages of all the columns may take together. */
const MAX_OPEN_PAGE_BYTES = 96 * 2 ** 20
/** A wide range is held whole once decoded, and decompresses again each page that it shares with another. */
const WIDE_RANGE_BYTES = 56 * 2 ** 20
const MAX_RANGES_PER_PAGE = 8

/** Some consecutive rows of a row group. */
export interface RowRange {
  rowGroup: number
  startRow: number
  endRow: number
}

export function estimateDecodedBytes(chunks: readonly Chunk[]): number {
  return chunks.reduce((sum, chunk) => sum + Math.max(chunk.uncompressedSize, DECODED_LEVEL_BYTES * chunk.numValues), 0)
}

function estimateOpenPageBytes(chunks: readonly Chunk[]): number {
  return chunks.reduce((sum, chunk) => sum + Math.min(chunk.uncompressedSize, TYPICAL_PAGE_BYTES), 0)
}

/** Whether holding a page of every chunk at once takes too much memory. */
export function isTooWide(chunks: readonly Chunk[]): boolean {
  return estimateOpenPageBytes(chunks) > MAX_OPEN_PAGE_BYTES
}

function countRangesBySize(byteCount: number): number {
  return byteCount <= MAX_UNSPLIT_BYTES ? 1 : Math.ceil(byteCount / RANGE_BYTES)
}

export function countRanges({ rows, chunks }: RowGroupMetadata): number {
  const decodedBytes = estimateDecodedBytes(chunks)
  const wideRangeBytes = Math.max(WIDE_RANGE_BYTES, estimateOpenPageBytes(chunks) / MAX_RANGES_PER_PAGE)
  const rangeCount = isTooWide(chunks)
    ? Math.ceil(decodedBytes / wideRangeBytes)
    : Math.max(
        countRangesBySize(chunks.reduce((sum, chunk) => sum + chunk.uncompressedSize, 0)),
        Math.min(countRangesBySize(decodedBytes), Math.floor(rows / MIN_SPARSE_RANGE_ROWS)),
      )
  return Math.max(1, Math.min(rangeCount, rows, MAX_RANGE_COUNT))
}
