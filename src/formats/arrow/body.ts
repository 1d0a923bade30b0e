import type { Field as ArrowField, DataType as ArrowType, RecordBatch } from '@uwdata/flechette'
import { CompressionType, Type, UnionMode, Version } from '@uwdata/flechette/src/constants.js'
import { toDataView } from '../../columnar/arrays.js'
import { loadBlockCodec } from '../../compression/block.js'
import { toUint8Array } from '../../compression/buffer.js'
import { MarquetryError } from '../../job/error.js'
import { Arena } from '../../kernels/arena.js'
import { createCorruptArrowError } from './errors.js'
import type { Block } from './flatbuffer.js'
import type { MessageSource } from './messages.js'

/** A body up to this size is read in one request, and a larger one by buffer slices. */
const MAX_BUFFERED_BODY_BYTES = 4 * 2 ** 20
/** A compressed buffer is prefixed with its uncompressed size, or with this value if it is stored uncompressed. */
const UNCOMPRESSED_MARKER = -1
const SIZE_BYTES = 8
const MAX_DECOMPRESSED_BYTES = 2 ** 31 - 1

/** One field's node and buffers in a record batch. */
export interface FieldNode {
  type: ArrowType
  length: number
  nullCount: number
  /** In the order of the columnar format's table of layouts. A union has none for validity. */
  buffers: BodyBuffer[]
  children: FieldNode[]
}

export interface BodyBuffer {
  /** Checks the bounds of `[start, end)` before reading. The result may be unaligned. */
  slice(start: number, end: number): Promise<Uint8Array>
  /** The uncompressed size. */
  getSize(): Promise<number>
  /** Holds what is decoded from a slice, and has the slice's lifetime. */
  arena: Arena
}

/** Memory that lasts as long as a record batch, and memory that lasts only for some of its rows. */
export interface Arenas {
  record: Arena
  rows: Arena
}

type BufferReader = Omit<BodyBuffer, 'arena'>
type ReadRange = (offset: number, length: number) => Promise<Uint8Array>

/** Assigns a record batch's nodes and buffers to the fields. Buffers are read lazily. */
export function createFieldNodes(
  messages: MessageSource,
  message: Block & { batch: RecordBatch },
  fields: Pick<ArrowField, 'type'>[],
  version: number | undefined,
  arenas: Arenas = { record: new Arena(), rows: new Arena() },
): FieldNode[] {
  const { batch, bodyLength } = message
  const start = message.offset + message.metadataLength
  let bufferedBody: Promise<Uint8Array> | undefined
  const arena = batch.compression ? arenas.record : arenas.rows
  const read: ReadRange = async (offset, length) => {
    if (bodyLength > MAX_BUFFERED_BODY_BYTES) return messages.read(start + offset, length, arena)
    bufferedBody ??= messages.read(start, bodyLength, arenas.record)
    return (await bufferedBody).subarray(offset, offset + length)
  }
  const next = { node: 0, region: 0, variadic: 0 }

  function readNextBuffer(): BodyBuffer {
    const { offset, length } = batch.regions[next.region++] ?? { offset: -1, length: 0 }
    if (offset < 0 || length < 0 || offset + length > bodyLength)
      throw createCorruptArrowError(
        `a buffer of ${length} bytes at offset ${offset} exceeds the body of ${bodyLength} bytes`,
      )
    const readRegion: ReadRange = (from, count) => read(offset + from, count)
    const { compression } = batch
    const bytes =
      compression && length > 0
        ? createCompressedReader(readRegion, length, compression.codec)
        : createUncompressedReader(readRegion, length)
    return { ...bytes, arena: arenas.rows }
  }

  function readNextNode({ type }: Pick<ArrowField, 'type'>): FieldNode {
    const { length, nullCount } = batch.nodes[next.node++] ?? { length: -1, nullCount: 0 }
    if (length < 0) throw createCorruptArrowError('a record batch has fewer field nodes than its schema')
    if (type.typeId === Type.Union && version === Version.V4) readNextBuffer()
    const isView = type.typeId === Type.Utf8View || type.typeId === Type.BinaryView
    const buffers: BodyBuffer[] = []
    for (
      let remainingCount = isView ? 2 + Math.max(0, batch.variadic[next.variadic++] ?? 0) : getBufferCount(type);
      remainingCount > 0;
      remainingCount--
    ) {
      buffers.push(readNextBuffer())
    }
    return { type, length, nullCount, buffers, children: 'children' in type ? type.children.map(readNextNode) : [] }
  }

  const nodes = fields.map(readNextNode)
  if (!(Number(batch.length) >= 0) || nodes.some(({ length }) => length !== batch.length)) {
    throw createCorruptArrowError('the columns of a batch differ in length')
  }
  return nodes
}

function getBufferCount(type: ArrowType): number {
  switch (type.typeId) {
    case Type.Null:
    case Type.RunEndEncoded:
      return 0
    case Type.Struct:
    case Type.FixedSizeList:
      return 1
    case Type.Union:
      return type.mode === UnionMode.Dense ? 2 : 1
    case Type.Binary:
    case Type.Utf8:
    case Type.LargeBinary:
    case Type.LargeUtf8:
    case Type.ListView:
    case Type.LargeListView:
      return 3
    default:
      return 2
  }
}

function createUncompressedReader(read: ReadRange, length: number): BufferReader {
  return {
    getSize: async () => length,
    async slice(start, end) {
      if (!(start >= 0 && start <= end && end <= length))
        throw createCorruptArrowError(`the range [${start}, ${end}) exceeds a buffer of ${length} bytes`)
      return toUint8Array(await read(start, end - start))
    },
  }
}

function createCompressedReader(read: ReadRange, length: number, codec: number): BufferReader {
  let opening: Promise<BufferReader> | undefined
  const open = async (): Promise<BufferReader> => {
    const size = Number(
      toDataView(await createUncompressedReader(read, length).slice(0, SIZE_BYTES)).getBigInt64(0, true),
    )
    if (size === UNCOMPRESSED_MARKER)
      return createUncompressedReader((from, count) => read(SIZE_BYTES + from, count), length - SIZE_BYTES)
    if (size > MAX_DECOMPRESSED_BYTES)
      throw new MarquetryError('limit', `a compressed Arrow buffer declares ${size} bytes; the limit is 2 GB`)
    const bytes =
      size > 0 ? await decompressBuffer(codec, await read(SIZE_BYTES, length - SIZE_BYTES), size) : new Uint8Array(0)
    if (bytes.length !== size)
      throw createCorruptArrowError(`a buffer decompresses to ${bytes.length} bytes; expected ${size}`)
    return createUncompressedReader(async (from, count) => bytes.subarray(from, from + count), size)
  }
  const openOnce = (): Promise<BufferReader> => {
    opening ??= open()
    return opening
  }
  return {
    getSize: async () => (await openOnce()).getSize(),
    slice: async (start, end) => (await openOnce()).slice(start, end),
  }
}

async function decompressBuffer(codec: number, compressedBytes: Uint8Array, size: number): Promise<Uint8Array> {
  if (codec === CompressionType.ZSTD) return (await loadBlockCodec('zstd')).decompress(compressedBytes, size)
  if (codec !== CompressionType.LZ4_FRAME)
    throw createCorruptArrowError(`a record batch has the unknown codec ${codec}`)
  return (await import('../../compression/lz4-frame.js')).decompressLz4Frames(compressedBytes, size)
}
