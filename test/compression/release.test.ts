import { expect, test } from 'vitest'
import { releaseBuffer } from '../../src/compression/release.js'

test('bytes with a buffer of their own are freed', () => {
  const bytes = new Uint8Array(100)
  releaseBuffer(bytes)
  expect(bytes.buffer.byteLength).toBe(0)
})

test('bytes that share their buffer are left alone', () => {
  const bytes = Uint8Array.of(1, 2, 3)
  releaseBuffer(bytes.subarray(1))
  expect([...bytes]).toEqual([1, 2, 3])
})
