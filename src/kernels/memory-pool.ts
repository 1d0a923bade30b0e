import { MarquetryError } from '../job/error.js'
import { type Allocator, alignUp, PADDING_BYTES } from './allocator.js'
import { GUARD_BYTES } from './guards.js'
import { BLOCK_ALIGNMENT } from './heap.js'
import { getKernelInstance, type KernelInstance, type Kernels } from './instance.js'

/** The blocks of one pool, apart from the pool so that they can be freed once it has been garbage-collected. */
class Reservation {
  readonly instance = getKernelInstance()
  private readonly blockSizes = new Map<number, number>()

  constructor(private readonly pinsInstance: boolean) {
    if (pinsInstance) this.instance.addUser()
  }

  allocate(byteCount: number): number {
    const { heap, guards } = this.instance
    this.instance.assertUsable()
    const paddedBytes = byteCount + PADDING_BYTES
    const blockSize = alignUp(paddedBytes + (guards ? GUARD_BYTES : 0), BLOCK_ALIGNMENT)
    const address = heap.allocate(blockSize)
    guards?.add(address, address + paddedBytes)
    this.blockSizes.set(address, blockSize)
    return address
  }

  free(address: number): void {
    const blockSize = this.blockSizes.get(address)
    if (blockSize === undefined) throw new MarquetryError('internal', `address ${address} is no block of this pool`)
    this.blockSizes.delete(address)
    this.instance.guards?.remove(address)
    this.instance.heap.free(address, blockSize)
  }

  freeAll(): void {
    for (const address of this.blockSizes.keys()) this.free(address)
  }

  release(): void {
    this.freeAll()
    if (this.pinsInstance) this.instance.removeUser()
  }
}

/**
 * Each pool makes its views over its own handle to the linear memory. Any view, or subarray of one, thus keeps its pool
 * reachable, and the blocks of a pool that was never released are freed only when nothing can read them.
 */
const poolsByBuffer = new WeakMap<ArrayBufferLike, MemoryPool>()
const abandonedPools = new FinalizationRegistry<Reservation>((reservation) => reservation.release())
const NO_BUFFER = new SharedArrayBuffer(0)

/**
 * The linear memory of one owner, such as a parser, an encoder or an operator. Blocks are aligned to 64 bytes, and stay
 * valid until `free` or `release`. A page takes no physical memory until it is first written.
 *
 * `postMessage` and `structuredClone` do not copy a view of this memory, so what leaves the owner is copied first.
 */
export class MemoryPool implements Allocator {
  private reservation?: Reservation
  private buffer = NO_BUFFER

  /** Only the scratch, which holds nothing between calls, lets its instance be replaced. */
  constructor(private readonly pinsInstance = true) {}

  get instance(): KernelInstance {
    return this.reserve().instance
  }

  /** The kernels for which this pool's addresses are valid. */
  get kernels(): Kernels {
    return this.instance.kernels
  }

  get hasGuards(): boolean {
    return this.instance.guards !== undefined
  }

  bytes(length: number): Uint8Array {
    const address = this.allocate(length)
    return new Uint8Array(this.buffer, address, length)
  }

  ints(length: number): Int32Array {
    const address = this.allocate(Int32Array.BYTES_PER_ELEMENT * length)
    return new Int32Array(this.buffer, address, length)
  }

  floats(length: number): Float64Array {
    const address = this.allocate(Float64Array.BYTES_PER_ELEMENT * length)
    return new Float64Array(this.buffer, address, length)
  }

  free(array: ArrayBufferView): void {
    if (array.byteLength > 0) this.reserve().free(array.byteOffset)
  }

  /** Frees every block, for a pool that stays in use. */
  clear(): void {
    this.reservation?.freeAll()
  }

  /** Frees every block, and lets the instance be replaced. The pool can be used again. */
  release(): void {
    const { reservation } = this
    if (reservation === undefined) return
    abandonedPools.unregister(reservation)
    this.reservation = undefined
    this.buffer = NO_BUFFER
    reservation.release()
  }

  private reserve(): Reservation {
    if (this.reservation === undefined) {
      this.reservation = new Reservation(this.pinsInstance)
      abandonedPools.register(this, this.reservation, this.reservation)
    }
    return this.reservation
  }

  private allocate(byteCount: number): number {
    const reservation = this.reserve()
    const address = byteCount === 0 ? BLOCK_ALIGNMENT : reservation.allocate(byteCount)
    if (address + byteCount > this.buffer.byteLength) {
      this.buffer = structuredClone(reservation.instance.buffer)
      poolsByBuffer.set(this.buffer, this)
      instancesByBuffer.set(this.buffer, reservation.instance)
    }
    return address
  }
}

const instancesByBuffer = new WeakMap<ArrayBufferLike, KernelInstance>()

/** Whether kernels can read the array where it is, at the address `byteOffset`. */
export function isInLinearMemory(array: ArrayBufferView): boolean {
  const instance = instancesByBuffer.get(array.buffer)
  instance?.assertUsable()
  return instance !== undefined && instance === getKernelInstance()
}

/** The address of an array that a kernel writes, or that must be read in place. */
export function getAddress(array: ArrayBufferView): number {
  if (array.byteLength === 0) return BLOCK_ALIGNMENT
  if (!isInLinearMemory(array)) throw new MarquetryError('internal', 'an array for a kernel is outside linear memory')
  return array.byteOffset
}
