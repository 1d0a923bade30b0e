// The less common encodings, each transcoded to PLAIN a page at a time, so that values are converted in one place.
import type { ByteSink } from '../../../columnar/byte-sink.js'
import { MarquetryError } from '../../../job/error.js'
import { TRUNCATED } from '../../../kernels/assembly/parquet/status.js'
import { type Scratch, withScratch } from '../../../kernels/scratch.js'
import { ByteCursor, createCorruptDataError } from '../../encodings/varint.js'
import { Encoding, Physical, type SchemaElement } from '../metadata.js'
import { checkPageSize } from './pages.js'
import { getStoredBytes } from './plain.js'

const MAX_DELTA_VALUE_COUNT = 2 ** 26

/** Replaces the content of `plain`. Both it and `page` are in linear memory. The page has at most `maxValueCount` values. */
export function transcodeToPlain(
  encoding: number,
  page: Uint8Array,
  element: SchemaElement,
  maxValueCount: number,
  plain: ByteSink,
): void {
  if (encoding === Encoding.Alp)
    throw new MarquetryError('unsupported', 'the ALP encoding cannot be read; write the file without it')
  plain.length = 0
  if (page.length === 0) return
  const storedBytes = getStoredBytes(element)
  const isInteger = element.type === Physical.Int32 || element.type === Physical.Int64
  const isBytes = element.type === Physical.ByteArray || element.type === Physical.FixedLenByteArray
  const cursor = new ByteCursor(page)
  withScratch((scratch) => {
    if (encoding === Encoding.ByteStreamSplit && storedBytes > 0) joinByteStreams(page, storedBytes, plain, scratch)
    else if (encoding === Encoding.DeltaBinaryPacked && isInteger)
      plain.append(readDeltas(cursor, storedBytes, maxValueCount, scratch))
    else if (isBytes && (encoding === Encoding.DeltaLengthByteArray || encoding === Encoding.DeltaByteArray)) {
      const prefixLengths = encoding === Encoding.DeltaByteArray ? readDeltas(cursor, 4, maxValueCount, scratch) : null
      joinStrings(cursor, prefixLengths, readDeltas(cursor, 4, maxValueCount, scratch), storedBytes, plain, scratch)
    } else throw new MarquetryError('unsupported', `a page has encoding ${encoding}, which is unknown for its type`)
  })
}

/** DELTA_BINARY_PACKED, as little-endian integers of `valueBytes`. */
function readDeltas(cursor: ByteCursor, valueBytes: number, maxValueCount: number, scratch: Scratch): Uint8Array {
  const [blockSize, miniblockCount, valueCount] = [cursor.readVarint32(), cursor.readVarint32(), cursor.readVarint32()]
  const miniblockSize = blockSize / miniblockCount
  if (!(miniblockSize > 0 && miniblockSize % 8 === 0))
    throw createCorruptDataError(`a delta page has blocks of ${blockSize} values in ${miniblockCount} miniblocks`)
  // A block takes at least a byte for its minimum delta and one for each bit width.
  const minBytes = ((valueCount - 1) / blockSize) * (miniblockCount + 1)
  if (valueCount > Math.min(maxValueCount, MAX_DELTA_VALUE_COUNT) || minBytes > cursor.remaining)
    throw createCorruptDataError(`a delta page of ${cursor.end} bytes states ${valueCount} values`)
  const values = scratch.bytes(valueCount * valueBytes)
  const byteCount = scratch.kernels.readDeltaBlocks(
    cursor.bytes.byteOffset + cursor.position,
    cursor.remaining,
    miniblockCount,
    miniblockSize,
    valueCount,
    valueBytes,
    values.byteOffset,
  )
  if (byteCount < 0)
    throw createCorruptDataError(
      `a delta page ${byteCount === TRUNCATED ? 'is truncated' : 'has a bit width above 64'}`,
    )
  cursor.skip(byteCount)
  return values
}

function joinStrings(
  cursor: ByteCursor,
  prefixLengths: Uint8Array | null,
  suffixLengths: Uint8Array,
  fixedBytes: number,
  plain: ByteSink,
  { kernels }: Scratch,
): void {
  if (prefixLengths !== null && prefixLengths.length !== suffixLengths.length)
    throw createCorruptDataError('a delta page has unequal numbers of prefixes and suffixes')
  const [prefixes, suffixes] = [prefixLengths?.byteOffset ?? 0, suffixLengths.byteOffset]
  const valueCount = suffixLengths.length / 4
  const plainBytes = kernels.measureDeltaStrings(prefixes, suffixes, valueCount, cursor.remaining, fixedBytes)
  if (plainBytes < 0)
    throw createCorruptDataError(`a delta page ${plainBytes === TRUNCATED ? 'is truncated' : 'has an invalid length'}`)
  checkPageSize(plainBytes)
  const source = cursor.bytes.byteOffset + cursor.position
  kernels.joinDeltaStrings(prefixes, suffixes, valueCount, source, fixedBytes, plain.reserveAddress(plainBytes))
  plain.length = plainBytes
}

function joinByteStreams(page: Uint8Array, valueBytes: number, plain: ByteSink, { kernels }: Scratch): void {
  if (page.length % valueBytes !== 0)
    throw createCorruptDataError(`a BYTE_STREAM_SPLIT page of ${page.length} bytes has values of ${valueBytes} bytes`)
  kernels.joinByteStreams(page.byteOffset, page.length / valueBytes, valueBytes, plain.reserveAddress(page.length))
  plain.length = page.length
}
