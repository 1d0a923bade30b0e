import { getKernelInstance } from './instance.js'
import { isInLinearMemory } from './memory-pool.js'

/**
 * Copies the first `byteCount` bytes of `source` to the byte offset `targetOffset` of `target`. They may overlap only within linear memory.
 * On shared memory, which linear memory is, `TypedArray.set` moves a byte at a time, while `Buffer.fill` is a `memcpy`.
 */
export function copyArrayBytes(
  source: ArrayBufferView,
  target: ArrayBufferView,
  targetOffset = 0,
  byteCount = source.byteLength,
): void {
  if (byteCount === 0) return
  if (byteCount > source.byteLength || targetOffset + byteCount > target.byteLength) {
    const sizes = `${source.byteLength} bytes to offset ${targetOffset} of ${target.byteLength}`
    throw new RangeError(`cannot copy ${byteCount} of ${sizes}`)
  }
  const targetStart = target.byteOffset + targetOffset
  if (isInLinearMemory(target) && isInLinearMemory(source))
    getKernelInstance().kernels.copyMemory(targetStart, source.byteOffset, byteCount)
  else
    Buffer.from(target.buffer, targetStart, byteCount).fill(new Uint8Array(source.buffer, source.byteOffset, byteCount))
}
