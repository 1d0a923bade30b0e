import { type Allocator, alignUp, JS_HEAP, PADDING_BYTES } from './allocator.js'

const ALIGNMENT = 16
const NO_CHUNK = new Uint8Array(0)

/** A bump allocator. Its arrays are valid until `reset`, which keeps the largest chunk for reuse. */
export class Arena implements Allocator {
  private chunk: Uint8Array = NO_CHUNK
  private buffer: ArrayBufferLike = NO_CHUNK.buffer
  private usedBytes = 0
  private readonly fullChunks: Uint8Array[] = []

  constructor(private readonly parent: Allocator = JS_HEAP) {}

  get hasGuards(): boolean {
    return this.parent.hasGuards === true
  }

  get capacity(): number {
    return this.chunk.length
  }

  bytes(length: number): Uint8Array {
    const offset = this.allocate(length)
    return new Uint8Array(this.buffer, offset, length)
  }

  ints(length: number): Int32Array {
    const offset = this.allocate(Int32Array.BYTES_PER_ELEMENT * length)
    return new Int32Array(this.buffer, offset, length)
  }

  floats(length: number): Float64Array {
    const offset = this.allocate(Float64Array.BYTES_PER_ELEMENT * length)
    return new Float64Array(this.buffer, offset, length)
  }

  free(): void {}

  /** Returns the offset of `byteCount` bytes in the chunk's buffer, which is an address if the parent is a `MemoryPool`. */
  allocate(byteCount: number): number {
    const paddedBytes = alignUp(byteCount, ALIGNMENT) + PADDING_BYTES
    if (this.usedBytes + paddedBytes > this.chunk.length) {
      this.fullChunks.push(this.chunk)
      this.chunk = this.parent.bytes(this.hasGuards ? byteCount || 1 : Math.max(paddedBytes, 2 * this.chunk.length))
      this.buffer = this.chunk.buffer
      this.usedBytes = 0
    }
    const offset = this.chunk.byteOffset + this.usedBytes
    this.usedBytes += paddedBytes
    return offset
  }

  reset(): void {
    while (this.fullChunks.length > 0) this.parent.free(this.fullChunks.pop() as Uint8Array)
    if (!this.hasGuards) this.usedBytes = 0
  }
}
