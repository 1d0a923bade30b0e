import { Decoder } from '@toondepauw/node-zstd'
import { expect, test } from 'vitest'
import { loadBlockCodec } from '../../src/compression/block.js'

const HAS_CHECKSUM = 0x04
const { compress, decompress } = await loadBlockCodec('zstd')
const content = Uint8Array.from({ length: 300_000 }, (_, i) => Math.imul(i * i + 1, 0x9e3779b1) >>> 24)

test("libzstd accepts the checksum at every length and alignment of XXH64's tail", () => {
  for (const length of [...Array(130).keys(), 299_000]) {
    const input = content.subarray(length % 8, (length % 8) + length)
    const frame = compress(input)
    expect(frame[4] & HAS_CHECKSUM).toBe(HAS_CHECKSUM)
    expect(Buffer.compare(new Decoder().decodeSync(Buffer.from(frame)), input)).toBe(0)
  }
})

test('a changed byte in a block that still decodes is a data error', () => {
  const frame = compress(content.subarray(0, 40))
  frame[frame.length - 10] ^= 1
  expect(() => decompress(frame, 100)).toThrow(expect.objectContaining({ code: 'data' }))
})
