import { MarquetryError } from '../job/error.js'
import { WASM_PAGE_BYTES } from './address-space.js'
import { alignUp } from './allocator.js'

export const BLOCK_ALIGNMENT = 64
const MIN_GROWTH_BYTES = 16 * 2 ** 20

/** Allocates address ranges of one linear memory: segregated free lists with coalescing, below a bump pointer. */
export class Heap {
  /** The end of the highest block that was ever allocated. Memory below it may be resident. */
  peakAddress: number
  private topAddress: number
  /** The addresses of the free blocks, by the base-2 logarithm of their size. */
  private readonly freeLists = Array.from({ length: 32 }, () => new Set<number>())
  private readonly freeSizeByStart = new Map<number, number>()
  private readonly freeStartByEnd = new Map<number, number>()

  constructor(
    private readonly memory: WebAssembly.Memory,
    baseAddress: number,
  ) {
    this.topAddress = alignUp(baseAddress, BLOCK_ALIGNMENT)
    this.peakAddress = this.topAddress
  }

  /** `byteCount` is a positive multiple of `BLOCK_ALIGNMENT`. */
  allocate(byteCount: number): number {
    const address = this.findFreeBlock(byteCount)
    if (address === undefined) return this.extendTop(byteCount)
    const surplusBytes = this.removeFreeBlock(address) - byteCount
    if (surplusBytes > 0) this.addFreeBlock(address + byteCount, surplusBytes)
    return address
  }

  free(address: number, byteCount: number): void {
    const start = this.freeStartByEnd.get(address) ?? address
    if (start < address) this.removeFreeBlock(start)
    let end = address + byteCount
    if (this.freeSizeByStart.has(end)) end += this.removeFreeBlock(end)
    if (end === this.topAddress) this.topAddress = start
    else this.addFreeBlock(start, end - start)
  }

  /** Tries one block of each size class, so that the cost does not depend on the number of free blocks. */
  private findFreeBlock(byteCount: number): number | undefined {
    if (this.freeSizeByStart.size === 0) return undefined
    for (let sizeClass = getSizeClass(byteCount); sizeClass < this.freeLists.length; sizeClass++) {
      if (this.freeLists[sizeClass].size === 0) continue
      const [address] = this.freeLists[sizeClass]
      if ((this.freeSizeByStart.get(address) as number) >= byteCount) return address
    }
    return undefined
  }

  private addFreeBlock(address: number, byteCount: number): void {
    this.freeLists[getSizeClass(byteCount)].add(address)
    this.freeSizeByStart.set(address, byteCount)
    this.freeStartByEnd.set(address + byteCount, address)
  }

  private removeFreeBlock(address: number): number {
    const byteCount = this.freeSizeByStart.get(address) as number
    this.freeLists[getSizeClass(byteCount)].delete(address)
    this.freeSizeByStart.delete(address)
    this.freeStartByEnd.delete(address + byteCount)
    return byteCount
  }

  private extendTop(byteCount: number): number {
    const address = this.topAddress
    const missingBytes = address + byteCount - this.memory.buffer.byteLength
    try {
      if (missingBytes > 0) this.memory.grow(Math.ceil(Math.max(missingBytes, MIN_GROWTH_BYTES) / WASM_PAGE_BYTES))
    } catch (cause) {
      const reason = `cannot allocate ${byteCount} bytes: the thread's kernel memory is full at ${address} bytes`
      throw new MarquetryError('limit', reason, {}, { cause })
    }
    this.topAddress += byteCount
    this.peakAddress = Math.max(this.peakAddress, this.topAddress)
    return address
  }
}

function getSizeClass(byteCount: number): number {
  return Math.floor(Math.log2(byteCount))
}
