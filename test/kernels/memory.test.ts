import { afterEach, expect, test } from 'vitest'
import { PADDING_BYTES } from '../../src/kernels/allocator.js'
import { copyArrayBytes } from '../../src/kernels/copy.js'
import { getKernelGeneration } from '../../src/kernels/instance.js'
import { getAddress, isInLinearMemory, MemoryPool } from '../../src/kernels/memory-pool.js'
import { withScratch } from '../../src/kernels/scratch.js'
import { createRandom } from '../support/random.js'

const INTERNAL_ERROR = expect.objectContaining({ code: 'internal' })
const pool = new MemoryPool()
afterEach(() => pool.release())

test('live blocks never overlap, and freed ones are reused', () => {
  const rng = createRandom(1)
  const blocks = []
  const startAddress = pool.instance.heap.peakAddress
  for (let step = 0; step < 5000; step++) {
    if (blocks.length < 50 && rng.chance(0.55)) {
      const bytes = pool.bytes(1 + rng.below(2 ** rng.below(14)))
      expect(bytes.byteOffset % 64).toBe(0)
      blocks.push({ bytes: bytes.fill(step), value: step & 255 })
    } else if (blocks.length > 0) {
      const [{ bytes, value }] = blocks.splice(rng.below(blocks.length), 1)
      expect(bytes.every((byte) => byte === value)).toBe(true)
      pool.free(bytes)
    }
  }
  expect(pool.instance.heap.peakAddress - startAddress).toBeLessThan(2 * 50 * 2 ** 13)
})

test('a view stays valid when the memory grows', () => {
  const first = pool.ints(2)
  first.set([7, 8])
  const large = pool.bytes(64 * 2 ** 20)
  copyArrayBytes(first, large, large.length - 8)
  expect([...first, ...large.subarray(-8)]).toEqual([7, 8, 7, 0, 0, 0, 8, 0, 0, 0])
})

test('staging copies only an array that is outside linear memory', () => {
  const [inside, outside] = [pool.bytes(3), Uint8Array.of(1, 0, 1)]
  withScratch((scratch) => {
    expect(scratch.stage(inside)).toBe(inside.byteOffset)
    expect(scratch.kernels.countFlags(scratch.stage(outside), 3)).toBe(2)
  })
  expect(() => getAddress(outside)).toThrow(INTERNAL_ERROR)
})

test('a trap is an internal error for every user of the instance, and the next job gets a new one', () => {
  const victim = new MemoryPool()
  const [bytes, generation] = [victim.bytes(8), getKernelGeneration()]
  expect(() => victim.kernels.fillMemory(2 ** 32 - 2 ** 17, 0, 8)).toThrow(/kernel fillMemory trapped/)
  expect(() => victim.kernels.countFlags(bytes.byteOffset, 8)).toThrow(INTERNAL_ERROR)
  expect(() => withScratch((scratch) => scratch.stage(bytes))).toThrow(INTERNAL_ERROR)
  victim.release()
  expect(getKernelGeneration()).toBe(generation + 1)
  expect(pool.kernels.countFlags(pool.bytes(8).fill(1).byteOffset, 8)).toBe(8)
})

test('the debug build reports a write past the padding of a block', () => {
  const victim = new MemoryPool()
  const { byteOffset } = victim.bytes(10)
  victim.kernels.fillMemory(byteOffset, 0, 10 + PADDING_BYTES)
  expect(() => victim.kernels.fillMemory(byteOffset, 0, 11 + PADDING_BYTES)).toThrow(/buffer overrun/)
  expect(() => victim.release()).toThrow(/buffer overrun/)
})

test('an instance that held an oversized record is replaced once no pool uses it', async () => {
  const [other, small] = [new MemoryPool(), pool.bytes(1)]
  other.bytes(300 * 2 ** 20)
  other.release()
  await new Promise(setImmediate)
  expect(isInLinearMemory(small)).toBe(true)
  pool.release()
  await new Promise(setImmediate)
  expect(isInLinearMemory(small)).toBe(false)
})
