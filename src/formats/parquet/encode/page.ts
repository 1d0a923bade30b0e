import { crc32 } from 'node:zlib'
import { ByteSink } from '../../../columnar/byte-sink.js'
import type { BlockCodec } from '../../../compression/block-codec.js'
import { copyArrayBytes } from '../../../kernels/copy.js'
import type { MemoryPool } from '../../../kernels/memory-pool.js'
import { PageHeader } from '../metadata.js'

/** A page with its header, in a block of the pool that its receiver frees. */
export interface EncodedPage {
  bytes: Uint8Array
  uncompressedBytes: number
}

/** Compresses pages and writes their headers. One serves all the columns of an encoder. */
export class PageWriter {
  /** Where the page is assembled before `finishPage`. */
  readonly body: ByteSink

  private readonly header: ByteSink

  constructor(
    private readonly codec: BlockCodec | undefined,
    private readonly pool: MemoryPool,
  ) {
    this.body = new ByteSink(0, pool)
    this.header = new ByteSink(0, pool)
  }

  /** Empties `body` into a page. */
  finishPage({ type, data, dictionary }: Pick<PageHeader, 'type' | 'data' | 'dictionary'>): EncodedPage {
    const { header } = this
    const uncompressed = this.body.getWrittenBytes()
    const stored = this.codec?.compress(uncompressed) ?? uncompressed
    const compressedSize = stored.length
    header.length = this.body.length = 0
    const crc = crc32(stored) | 0
    PageHeader.write(header, { type, uncompressedSize: uncompressed.length, compressedSize, crc, data, dictionary })
    const bytes = this.pool.bytes(header.length + compressedSize)
    copyArrayBytes(header.bytes, bytes, 0, header.length)
    copyArrayBytes(stored, bytes, header.length)
    this.codec?.release?.(stored)
    return { bytes, uncompressedBytes: header.length + uncompressed.length }
  }
}
