import { copyArrayBytes } from './copy.js'
import { isInLinearMemory } from './memory-pool.js'
import type { Scratch } from './scratch.js'

/** Has a kernel fill all of `array`: in place if it is in linear memory, and otherwise through a copy in `scratch`. */
export function fillArray<T extends ArrayBufferView>(
  array: T,
  scratch: Scratch,
  fill: (address: number) => unknown,
): T {
  if (array.byteLength === 0) return array
  const copy = isInLinearMemory(array) ? undefined : scratch.bytes(array.byteLength)
  fill((copy ?? array).byteOffset)
  if (copy !== undefined) copyArrayBytes(copy, array)
  return array
}

/** Like `fillArray`, for a kernel that changes only some of the bytes. */
export function updateArray(array: Uint8Array, scratch: Scratch, update: (address: number) => unknown): void {
  const staged = scratch.stageArray(array)
  update(staged.byteOffset)
  if (staged !== array) copyArrayBytes(staged, array)
}
