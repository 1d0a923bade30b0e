import { MarquetryError } from '../job/error.js'
import { createMemory } from './address-space.js'
import type { Kernels } from './exports.generated.js'
import { Guards } from './guards.js'
import { Heap } from './heap.js'
import { getKernelModule } from './module.js'

export type { Kernels }

/** A linear memory never shrinks, so an idle instance that has used more than this is replaced. */
const OVERSIZED_BYTES = 256 * 2 ** 20

type Kernel = (...args: unknown[]) => unknown

/**
 * One thread's instance of the kernels. Its memory is declared shared only because growing a shared memory leaves
 * existing views valid; no other thread uses it.
 */
export class KernelInstance {
  readonly kernels: Kernels
  readonly heap: Heap
  readonly guards: Guards | undefined
  private readonly memory = createMemory()
  private hasTrapped = false
  private userCount = 0

  constructor() {
    const { exports } = new WebAssembly.Instance(getKernelModule(), {
      env: { memory: this.memory, abort: (...args: number[]) => this.failAssertion(args) },
    })
    const wrapped = Object.entries(exports).map(([name, kernel]) => [name, this.wrapKernel(name, kernel as Kernel)])
    this.kernels = Object.fromEntries(wrapped)
    this.heap = new Heap(this.memory, this.kernels.getHeapBase())
    this.guards = this.kernels.isDebugBuild() ? new Guards(this.memory) : undefined
  }

  get buffer(): SharedArrayBuffer {
    return this.memory.buffer
  }

  /** After a trap the memory may be corrupt, so every job that still uses it fails. */
  assertUsable(): void {
    if (this.hasTrapped)
      throw new MarquetryError('internal', 'a kernel trapped on this thread while the job was running')
  }

  /** Keeps this instance current until `removeUser`, unless it traps. */
  addUser(): void {
    this.userCount++
  }

  removeUser(): void {
    if (--this.userCount > 0 || this.heap.peakAddress < OVERSIZED_BYTES) return
    // The scratch is not counted as a user, and is never in use between two turns of the event loop.
    setImmediate(() => this.userCount === 0 && this.retire()).unref()
  }

  private retire(): void {
    if (currentInstance !== this) return
    currentInstance = undefined
    generation++
  }

  private wrapKernel(name: string, kernel: Kernel): Kernel {
    return (...args) => {
      this.assertUsable()
      try {
        const result = kernel(...args)
        this.guards?.checkAfterCall()
        return result
      } catch (cause) {
        this.hasTrapped = true
        this.retire()
        throw new MarquetryError('internal', `kernel ${name} trapped: ${(cause as Error).message}`, {}, { cause })
      }
    }
  }

  /** AssemblyScript passes a UTF-16 string, whose byte length precedes it, for the file name. */
  private failAssertion([, fileAddress, line]: number[]): never {
    const bytes = Buffer.from(this.buffer)
    const file = bytes.toString('utf16le', fileAddress, fileAddress + bytes.readUInt32LE(fileAddress - 4))
    throw new Error(`assertion failed at ${file}:${line}`)
  }
}

let currentInstance: KernelInstance | undefined
let generation = 0

export function getKernelInstance(): KernelInstance {
  currentInstance ??= new KernelInstance()
  return currentInstance
}

/** Changes when the thread's instance is replaced. A cache of objects that own a `MemoryPool` has it in its key. */
export function getKernelGeneration(): number {
  return generation
}
