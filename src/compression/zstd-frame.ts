// The layout of a Zstandard frame: RFC 8878, section 3.1.
import { withScratch } from '../kernels/scratch.js'
import { createCorruptDataError } from './errors.js'

export const MAX_BLOCK_BYTES = 128 * 1024

const MAGIC = 0xfd2fb528
const SKIPPABLE_MAGIC = 0x184d2a5
const BLOCK_HEADER_BYTES = 3
const CHECKSUM_BYTES = 4
const DESCRIPTOR_OFFSET = 4
const SINGLE_SEGMENT = 0x20
const HAS_CHECKSUM = 0x04
const LAST_BLOCK = 1
const RLE_BLOCK = 1
/** A descriptor with no size and no checksum, and a window of 128 MiB, the maximum that a decoder accepts. */
const OPEN_HEADER = Uint8Array.of(0x28, 0xb5, 0x2f, 0xfd, 0x00, 0x88)
const EMPTY_LAST_BLOCK = Uint8Array.of(LAST_BLOCK, 0, 0)

export interface ZstdFrame {
  bytes: Buffer
  headerEnd: number
  /** Empty for a skippable frame. */
  blockEnds: number[]
}

/** The frame that starts at `start`, or undefined if `bytes` end within it. */
export function parseFrame(bytes: Buffer, start: number): ZstdFrame | undefined {
  const rest = bytes.subarray(start)
  if (rest.length < 8) return undefined
  const magic = rest.readUInt32LE(0)
  if (isSkippable(magic)) {
    const end = 8 + rest.readUInt32LE(4)
    return end > rest.length ? undefined : { bytes: rest.subarray(0, end), headerEnd: end, blockEnds: [] }
  }
  if (magic !== MAGIC) throw createCorruptDataError('zstd', 'a frame lacks its magic number')
  const descriptor = rest[DESCRIPTOR_OFFSET]
  const headerEnd = getHeaderSize(descriptor)
  const blockEnds: number[] = []
  let offset = headerEnd
  for (let header = 0; !(header & LAST_BLOCK); blockEnds.push(offset)) {
    if (offset + BLOCK_HEADER_BYTES > rest.length) return undefined
    header = rest.readUIntLE(offset, BLOCK_HEADER_BYTES)
    offset += BLOCK_HEADER_BYTES + (((header >> 1) & 3) === RLE_BLOCK ? 1 : header >> 3)
  }
  if (descriptor & HAS_CHECKSUM) offset += CHECKSUM_BYTES
  return offset > rest.length ? undefined : { bytes: rest.subarray(0, offset), headerEnd, blockEnds }
}

function getHeaderSize(descriptor: number): number {
  const single = descriptor & SINGLE_SEGMENT ? 1 : 0
  const dictionaryBytes = [0, 1, 2, 4][descriptor & 3]
  const contentSizeBytes = [single, 2, 4, 8][descriptor >> 6]
  return 6 - single + dictionaryBytes + contentSizeBytes
}

/** A complete frame that holds only the first `blocks` blocks of a longer one. */
export function createFramePrefix({ bytes, headerEnd, blockEnds }: ZstdFrame, blocks: number): Buffer {
  return Buffer.concat([OPEN_HEADER, bytes.subarray(headerEnd, blockEnds[blocks - 1]), EMPTY_LAST_BLOCK])
}

/** The frame with the checksum of its `content`, which the library cannot write. Its decoder verifies one. */
export function appendChecksum(frame: Uint8Array, content: Uint8Array): Uint8Array {
  const result = Buffer.allocUnsafeSlow(frame.length + CHECKSUM_BYTES)
  result.set(frame)
  result[DESCRIPTOR_OFFSET] |= HAS_CHECKSUM
  const checksum = withScratch((scratch) => scratch.kernels.computeZstdChecksum(scratch.stage(content), content.length))
  result.writeInt32LE(checksum | 0, frame.length)
  return result
}

/** Whether the magic number is one of the sixteen that identify a frame of user data, in lz4 too. */
export function isSkippable(magic: number): boolean {
  return magic >>> 4 === SKIPPABLE_MAGIC
}
