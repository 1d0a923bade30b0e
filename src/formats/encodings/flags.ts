// Arrow stores flags as bits, from the low bit of each byte. A column gives each flag a byte.
import { copyArrayBytes } from '../../kernels/copy.js'
import { withScratch } from '../../kernels/scratch.js'

/** Stores the `count` bits from `firstBit` of `packed` as the flags of `target` from `targetOffset` on. */
export function unpackFlags(
  packed: Uint8Array,
  firstBit: number,
  count: number,
  target: Uint8Array,
  targetOffset: number,
): void {
  withScratch((scratch) => {
    const flags = scratch.bytes(count)
    scratch.kernels.unpackFlags(
      scratch.stage(packed, Math.ceil((firstBit + count) / 8)),
      firstBit,
      count,
      flags.byteOffset,
    )
    copyArrayBytes(flags, target, targetOffset)
  })
}

export function packFlags(flags: Uint8Array, count: number): Uint8Array {
  const packed = new Uint8Array(Math.ceil(count / 8))
  withScratch((scratch) => {
    const bits = scratch.bytes(packed.length)
    scratch.kernels.packFlags(scratch.stage(flags, count), count, bits.byteOffset)
    copyArrayBytes(bits, packed)
  })
  return packed
}

/** How many of the flags `[start, end)` are set. */
export function countFlags(flags: Uint8Array, start: number, end: number): number {
  return withScratch((scratch) => scratch.kernels.countFlags(scratch.stage(flags.subarray(start, end)), end - start))
}
