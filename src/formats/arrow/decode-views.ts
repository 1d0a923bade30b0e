import { toDataView } from '../../columnar/arrays.js'
import type { Column } from '../../columnar/column.js'
import type { BodyBuffer } from './body.js'
import { checkBatchSize, type IndexRange, readWords } from './decode-values.js'
import { createCorruptArrowError } from './errors.js'

/** A view is a length, and then either the value itself or a prefix, the index of a buffer and an offset in it. */
const VIEW_WORDS = 4
const INDEX = 2
const OFFSET = 3
const INLINE_BYTES = 12
/** From this size on, a native copy is faster than a loop. */
const MIN_NATIVE_COPY_BYTES = 128

/** The part of a data buffer that some rows point into. */
interface BufferSlice extends IndexRange {
  bytes: Uint8Array
  view: DataView
}

/** Copies the values that views hold or point to into the column. */
export async function readViews(column: Column, [, buffer, ...data]: BodyBuffer[], range: IndexRange): Promise<void> {
  const views = await readWords(buffer, range, VIEW_WORDS)
  column.offsets = buffer.arena.ints(column.length + 1)
  const ranges = measureViews(column, views, data.length)
  const slices: BufferSlice[] = []
  for (const [index, { start, end }] of ranges) {
    const bytes = await data[index].slice(start, end)
    slices[index] = { start, end, bytes, view: toDataView(bytes) }
  }
  // Full words are copied, and the next value overwrites the excess.
  column.bytes = buffer.arena.bytes(column.offsets[column.length] + INLINE_BYTES)
  gatherViews(column, views, slices)
}

/** Sets the column's offsets, and returns the referenced range of each data buffer. */
function measureViews(column: Column, views: Int32Array, bufferCount: number): Map<number, IndexRange> {
  const { offsets } = column
  offsets[0] = 0
  const ranges = new Map<number, IndexRange>()
  let range: IndexRange | undefined
  for (let row = 0, viewIndex = 0, index = -1; row < column.length; row++, viewIndex += VIEW_WORDS) {
    const size = column.isNull(row) ? 0 : views[viewIndex]
    if (size < 0) throw createCorruptArrowError(`a view has the negative length ${size}`)
    offsets[row + 1] = checkBatchSize(offsets[row] + size)
    if (size <= INLINE_BYTES) continue
    const start = views[viewIndex + OFFSET]
    if (range === undefined || views[viewIndex + INDEX] !== index) {
      index = views[viewIndex + INDEX]
      if (index < 0 || index >= bufferCount)
        throw createCorruptArrowError(`a view refers to data buffer ${index} of ${bufferCount}`)
      range = ranges.get(index) ?? { start, end: start }
      ranges.set(index, range)
    }
    range.start = Math.min(range.start, start)
    range.end = Math.max(range.end, start + size)
  }
  return ranges
}

function gatherViews({ offsets, length, bytes }: Column, views: Int32Array, slices: BufferSlice[]): void {
  const target = toDataView(bytes)
  for (let row = 0, viewIndex = 0; row < length; row++, viewIndex += VIEW_WORDS) {
    const to = offsets[row]
    const size = offsets[row + 1] - to
    if (size <= INLINE_BYTES) {
      target.setInt32(to, views[viewIndex + 1], true)
      target.setInt32(to + 4, views[viewIndex + 2], true)
      target.setInt32(to + 8, views[viewIndex + 3], true)
      continue
    }
    const source = slices[views[viewIndex + INDEX]]
    const from = views[viewIndex + OFFSET] - source.start
    if (size >= MIN_NATIVE_COPY_BYTES || from + size + 4 > source.bytes.length)
      bytes.set(source.bytes.subarray(from, from + size), to)
    else
      for (let done = 0; done < size; done += 4)
        target.setInt32(to + done, source.view.getInt32(from + done, true), true)
  }
}
