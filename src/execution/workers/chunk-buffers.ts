import { copyArrayBytes } from '../../kernels/copy.js'

/** The first word of a buffer is nonzero while the buffer is in use. The chunk follows the header. */
const HEADER_BYTES = 64
const MIN_BUFFER_BYTES = 2 ** 16

/**
 * The shared buffers in which a worker sends output chunks. They are reused, because a transferred buffer stays
 * allocated until the receiver collects garbage.
 */
export class ChunkBuffers {
  private readonly buffers: { header: Int32Array; owner: object; size: number }[] = []

  /** Copies `bytes` to shared memory, which stays reserved until the receiver calls `releaseChunkBuffer`. */
  share(bytes: Uint8Array, owner: object): Uint8Array {
    const fits = ({ buffer }: Int32Array): boolean => buffer.byteLength >= HEADER_BYTES + bytes.length
    const index = this.buffers.findIndex(({ header }) => !isInUse(header) && fits(header))
    const size = Math.max(bytes.length, MIN_BUFFER_BYTES)
    // Pages that are never written take no physical memory, so spare capacity is free.
    const header = this.buffers[index]?.header ?? new Int32Array(new SharedArrayBuffer(HEADER_BYTES + 2 * size), 0, 1)
    this.buffers[index < 0 ? this.buffers.length : index] = { header, owner, size }
    Atomics.store(header, 0, 1)
    const shared = new Uint8Array(header.buffer, HEADER_BYTES, bytes.length)
    copyArrayBytes(bytes, shared)
    return shared
  }

  countBytesInUse(owner: object): number {
    return this.buffers.reduce((sum, used) => sum + (used.owner === owner && isInUse(used.header) ? used.size : 0), 0)
  }
}

/** Any thread may call it with a view that `share` returned. */
export function releaseChunkBuffer({ buffer }: Uint8Array): void {
  Atomics.store(new Int32Array(buffer, 0, 1), 0, 0)
}

function isInUse(header: Int32Array): boolean {
  return Atomics.load(header, 0) !== 0
}
