export const GUARD_BYTES = 64
const GUARD_VALUE = 0xa5
/** What new and freed blocks hold, so that a read of uninitialized or freed memory gives a visibly wrong value. */
const POISON_VALUE = 0xcd
/** Larger blocks are poisoned only at their start, since most of such a block may never be touched. */
const MAX_POISON_BYTES = 2 ** 16

/** The debug build's detector of buffer overruns, which do not trap inside linear memory. */
export class Guards {
  /** The address of each live block's guard, by the block's address. */
  private readonly guardAddresses = new Map<number, number>()
  private uncheckedCallCount = 0
  private bytes = Buffer.from(new SharedArrayBuffer(0))

  constructor(private readonly memory: WebAssembly.Memory) {}

  add(address: number, guardAddress: number): void {
    if (guardAddress + GUARD_BYTES > this.bytes.length) this.bytes = Buffer.from(this.memory.buffer)
    this.poison(address, guardAddress)
    this.bytes.fill(GUARD_VALUE, guardAddress, guardAddress + GUARD_BYTES)
    this.guardAddresses.set(address, guardAddress)
  }

  remove(address: number): void {
    const guardAddress = this.guardAddresses.get(address) as number
    this.guardAddresses.delete(address)
    this.check(guardAddress, address)
    this.poison(address, guardAddress)
  }

  /** Checks every guard, less often when there are many, so that the cost for each call is constant. */
  checkAfterCall(): void {
    if (2 * ++this.uncheckedCallCount < this.guardAddresses.size) return
    this.uncheckedCallCount = 0
    for (const [address, guardAddress] of this.guardAddresses) this.check(guardAddress, address)
  }

  private poison(start: number, end: number): void {
    this.bytes.fill(POISON_VALUE, start, Math.min(end, start + MAX_POISON_BYTES))
  }

  private check(guardAddress: number, address: number): void {
    for (let offset = 0; offset < GUARD_BYTES; offset++) {
      if (this.bytes[guardAddress + offset] === GUARD_VALUE) continue
      throw new Error(`buffer overrun after the padded block of ${guardAddress - address} bytes at address ${address}`)
    }
  }
}
