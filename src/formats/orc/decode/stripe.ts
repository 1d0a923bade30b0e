import { NO_BYTES } from '../../../columnar/column.js'
import { Arena } from '../../../kernels/arena.js'
import type { MemoryPool } from '../../../kernels/memory-pool.js'
import { createCorruptDataError } from '../../encodings/varint.js'
import { Encoding, STRIPE_FOOTER, type Stream, StreamKind, type StripeFooter } from '../messages.js'
import { decodeMessage } from '../protobuf.js'
import type { FileTail } from './file-tail.js'
import { IntegerRunDecoder } from './run-length.js'
import { ChunkReader, decompressMessage, InputStream } from './stream.js'

/** How many of a stripe's stored bytes are buffered at once. */
const BUFFER_BYTES = { local: 2 * 2 ** 20, remote: 16 * 2 ** 20 }
const MIN_FETCH_BYTES = 64 * 1024
/** A gap this small costs less to fetch than another request does. */
const MAX_GAP_BYTES = 16 * 1024

interface StreamRange extends Stream {
  offset: number
}

export interface StripeLayout extends StripeFooter {
  streams: StreamRange[]
}

export async function readStripeLayout(
  { source, compression, stripes }: FileTail,
  index: number,
): Promise<StripeLayout> {
  const stripe = stripes[index]
  const end = stripe.offset + stripe.indexLength + stripe.dataLength
  const bytes = await decompressMessage(await source.read(end, stripe.footerLength), compression)
  const footer = decodeMessage(STRIPE_FOOTER, bytes, `footer of stripe ${index + 1}`)
  let nextOffset = stripe.offset
  const streams = (footer.streams ?? []).map(({ kind = 0, column = 0, length = 0 }) => {
    nextOffset += length
    return { kind, column, length, offset: nextOffset - length }
  })
  if (nextOffset > end) throw createCorruptDataError(`the streams of stripe ${index + 1} are longer than the stripe`)
  return { ...footer, streams }
}

/** The data streams of some columns of one stripe. `pool` holds everything that is decoded from them. */
export class Stripe {
  private readonly streams = new Map<number, ChunkReader>()

  private constructor(
    readonly tail: FileTail,
    readonly layout: StripeLayout,
    readonly pool: MemoryPool,
  ) {}

  /**
   * Streams that fit in the buffer together are fetched at once into `arena`, with adjacent ones in one read. In a larger
   * stripe each long stream gets a share of the buffer, and fetches that much whenever it is empty.
   */
  static async open(
    tail: FileTail,
    layout: StripeLayout,
    columnIds: ReadonlySet<number>,
    pool: MemoryPool,
    arena = new Arena(),
  ): Promise<Stripe> {
    const { source, compression } = tail
    const stripe = new Stripe(tail, layout, pool)
    const projected = layout.streams.filter(({ kind, column }) => kind <= StreamKind.Secondary && columnIds.has(column))
    const bufferBytes = source.isRemote ? BUFFER_BYTES.remote : BUFFER_BYTES.local
    const bufferedFraction = bufferBytes / projected.reduce((sum, stream) => sum + stream.length, 1)
    const prefetched: StreamRange[] = []
    for (const stream of projected) {
      const { offset, length } = stream
      const fetchBytes = Math.max(MIN_FETCH_BYTES, Math.ceil(length * bufferedFraction))
      if (fetchBytes >= length) prefetched.push(stream)
      else stripe.addStream(stream, new ChunkReader(compression, NO_BYTES, { source, offset, length, fetchBytes }))
    }
    await Promise.all(coalesceRanges(prefetched).map((streams) => stripe.fetchStreams(streams, arena)))
    return stripe
  }

  hasStream(columnId: number, kind: number): boolean {
    return this.streams.has(getStreamKey(columnId, kind))
  }

  /** Each stream is opened once. Writers leave out streams that would be empty. */
  openStream(columnId: number, kind: number): InputStream {
    const chunks = this.streams.get(getStreamKey(columnId, kind)) ?? new ChunkReader(this.tail.compression, NO_BYTES)
    return new InputStream(chunks, this.pool)
  }

  openIntegers(columnId: number, kind: number, sign: 'signed' | 'unsigned'): IntegerRunDecoder {
    const version = this.getEncoding(columnId).kind >= Encoding.DirectV2 ? 2 : 1
    return new IntegerRunDecoder(this.openStream(columnId, kind), version, sign === 'signed')
  }

  getEncoding(columnId: number): { kind: number; dictionarySize: number } {
    const encoding = this.layout.columns?.[columnId]
    if (encoding === undefined) throw createCorruptDataError(`a stripe has no encoding for column id ${columnId}`)
    const { kind = Encoding.Direct, dictionarySize = 0 } = encoding
    if (kind > Encoding.DictionaryV2) throw createCorruptDataError(`a stripe names the unknown encoding ${kind}`)
    return { kind, dictionarySize }
  }

  private addStream({ column, kind }: Stream, chunks: ChunkReader): void {
    if (this.hasStream(column, kind)) throw createCorruptDataError('a stripe lists a stream twice')
    this.streams.set(getStreamKey(column, kind), chunks)
  }

  private async fetchStreams(streams: StreamRange[], arena: Arena): Promise<void> {
    const start = streams[0].offset
    const size = getEndOffset(streams) - start
    const bytes = await this.tail.source.read(start, size, arena.bytes(size))
    for (const stream of streams) {
      const offset = stream.offset - start
      this.addStream(stream, new ChunkReader(this.tail.compression, bytes.subarray(offset, offset + stream.length)))
    }
  }
}

function getStreamKey(columnId: number, kind: number): number {
  return columnId * (StreamKind.Secondary + 1) + kind
}

function getEndOffset(streams: StreamRange[]): number {
  const last = streams[streams.length - 1]
  return last.offset + last.length
}

function coalesceRanges(streams: StreamRange[]): StreamRange[][] {
  const groups: StreamRange[][] = []
  for (const stream of streams) {
    if (stream.length === 0) continue
    const group = groups.at(-1)
    if (group !== undefined && stream.offset - getEndOffset(group) <= MAX_GAP_BYTES) group.push(stream)
    else groups.push([stream])
  }
  return groups
}
