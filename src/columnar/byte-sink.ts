import { JS_HEAP } from '../kernels/allocator.js'
import { copyArrayBytes } from '../kernels/copy.js'
import { getKernelInstance } from '../kernels/instance.js'
import { growArray, toDataView } from './arrays.js'

/** Up to this size, a loop is faster than a native copy. */
const MAX_LOOP_COPY_BYTES = 48
const encoder = new TextEncoder()
/** A wide table has several sinks for each column, and most stay empty. Any `reserve` replaces these. */
const EMPTY_BYTES = new Uint8Array(0)
const NO_VIEW = new DataView(EMPTY_BYTES.buffer)

/**
 * A growable buffer. Hot loops call `reserve` once, then write to `bytes` or `view` and advance `length` themselves.
 * `reserve` may replace both, and leaves 8 bytes of slack so that a loop can write whole words past its end.
 */
export class ByteSink {
  bytes: Uint8Array
  view: DataView
  length = 0

  constructor(
    capacity = 1024,
    private readonly allocator = JS_HEAP,
  ) {
    this.bytes = capacity === 0 ? EMPTY_BYTES : allocator.bytes(capacity + 8)
    this.view = capacity === 0 ? NO_VIEW : toDataView(this.bytes)
  }

  reserve(byteCount: number): void {
    if (this.length + byteCount + 8 > this.bytes.length) this.grow(this.length + byteCount + 8)
  }

  /** Reserves `byteCount` more bytes of a sink in linear memory, and returns the address at which they start. */
  reserveAddress(byteCount: number): number {
    this.reserve(byteCount)
    return this.bytes.byteOffset + this.length
  }

  appendByte(value: number): void {
    this.reserve(1)
    this.bytes[this.length++] = value
  }

  append(source: Uint8Array, start = 0, end = source.length): void {
    this.reserve(end - start)
    this.length = copyBytes(source, start, end, this.bytes, this.length)
  }

  appendText(value: string): void {
    this.reserve(value.length * 3)
    this.length += encoder.encodeInto(value, this.bytes.subarray(this.length)).written
  }

  /** Drops the first `byteCount` bytes of a sink in linear memory, and moves the rest to the start. */
  discardStart(byteCount: number): void {
    this.length -= byteCount
    const address = this.bytes.byteOffset
    if (this.length > 0) getKernelInstance().kernels.copyMemory(address, address + byteCount, this.length)
  }

  /** A view of what was written, valid until the next write. */
  getWrittenBytes(): Uint8Array {
    return this.bytes.subarray(0, this.length)
  }

  /** Empties the sink, and returns its buffer to the allocator. */
  release(): void {
    this.allocator.free(this.bytes)
    this.bytes = EMPTY_BYTES
    this.view = NO_VIEW
    this.length = 0
  }

  private grow(minCapacity: number): void {
    this.bytes = growArray(this.bytes, Math.max(minCapacity, this.bytes.length * 2, 64), this.length, this.allocator)
    this.view = toDataView(this.bytes)
  }
}

/** Copies `source[start, end)` to `target` at `offset`, and returns the end offset. */
export function copyBytes(source: Uint8Array, start: number, end: number, target: Uint8Array, offset: number): number {
  if (end - start > MAX_LOOP_COPY_BYTES) {
    copyArrayBytes(source.subarray(start, end), target, offset)
    return offset + end - start
  }
  let to = offset
  for (let from = start; from < end; from++) target[to++] = source[from]
  return to
}
