import { allocateLike } from './allocator.js'
import { Arena } from './arena.js'
import { copyArrayBytes } from './copy.js'
import { getKernelInstance, type Kernels } from './instance.js'
import { isInLinearMemory, MemoryPool } from './memory-pool.js'

/** A scratch that has grown past this is freed after use. */
const MAX_RETAINED_BYTES = 16 * 2 ** 20

type NumericArray = ArrayBufferView & { readonly length: number; readonly BYTES_PER_ELEMENT: number }

/** Temporary linear memory for one synchronous call. `allocate` returns an address. */
export class Scratch extends Arena {
  readonly kernels: Kernels

  constructor(readonly pool: MemoryPool) {
    super(pool)
    this.kernels = pool.kernels
  }

  /**
   * The address at which a kernel can read the first `length` elements: the array's own if it is in linear memory, and
   * otherwise that of a copy. A null array has the address 0.
   */
  stage(array: NumericArray | null, length = array?.length ?? 0): number {
    if (array === null) return 0
    if (isInLinearMemory(array)) return array.byteOffset
    const copy = this.bytes(length * array.BYTES_PER_ELEMENT)
    copyArrayBytes(array, copy, 0, copy.length)
    return copy.byteOffset
  }

  /** Like `stage`, but returns a view. */
  stageArray<T extends Uint8Array | Int32Array | Float64Array>(array: T, length = array.length): T {
    if (isInLinearMemory(array)) return array
    const copy = allocateLike(array, length, this)
    copyArrayBytes(array, copy, 0, copy.byteLength)
    return copy
  }
}

let scratch: Scratch | undefined
let depth = 0

/**
 * Lends the thread's scratch to a synchronous callback, so that concurrent jobs never see each other's data. Calls may
 * nest; the memory is reclaimed when the outermost returns.
 */
export function withScratch<T>(callback: (scratch: Scratch) => T): T {
  if (scratch?.kernels !== getKernelInstance().kernels) scratch = new Scratch(new MemoryPool(false))
  depth++
  try {
    return callback(scratch)
  } finally {
    if (--depth === 0) resetScratch()
  }
}

function resetScratch(): void {
  scratch?.reset()
  if (scratch === undefined || scratch.capacity <= MAX_RETAINED_BYTES) return
  scratch.pool.release()
  scratch = undefined
}
