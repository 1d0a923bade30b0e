import { describe, expect, it } from 'vitest'
import { loadBlockCodec } from '../../src/compression/block.js'

const content = Buffer.from(Array.from({ length: 30_000 }, (_, i) => `${i},row ${(i * i) % 977}\n`).join(''))
const dataError = expect.objectContaining({ code: 'data' })

describe.each(['snappy', 'zstd', 'gzip', 'deflate', 'lz4', 'brotli', 'bzip2'] as const)('%s blocks', async (name) => {
  const codec = await loadBlockCodec(name)
  const sample = name === 'brotli' ? content.subarray(0, 20_000) : content
  const compressed = new Uint8Array(codec.compress(new Uint8Array(sample)))

  it('give back the bytes under an exact or a generous limit', () => {
    expect(compressed.length).toBeLessThan(sample.length)
    for (const maxBytes of [sample.length, 2 ** 29])
      expect(sample.equals(codec.decompress(compressed, maxBytes))).toBe(true)
  })

  it('give back nothing for nothing', () => {
    expect(codec.decompress(codec.compress(new Uint8Array(0)), 0)).toHaveLength(0)
  })

  it('reject a result one byte past the limit', () => {
    expect(() => codec.decompress(compressed, sample.length - 1)).toThrow(dataError)
  })

  it('reject a block that is truncated', () => {
    expect(() => codec.decompress(compressed.subarray(0, -3), sample.length)).toThrow(dataError)
  })
})

describe('a zstd frame of very many blocks', async () => {
  const codec = await loadBlockCodec('zstd')
  const createRunFrame = (count: number, size: number) => {
    const frame = Buffer.alloc(6 + 4 * count, 'x')
    frame.set([0x28, 0xb5, 0x2f, 0xfd, 0, 0x58])
    for (let i = 0; i < count; i++) frame.writeUIntLE((size << 3) | 2 | Number(i === count - 1), 6 + 4 * i, 3)
    return frame
  }

  it('is read when the blocks are small', () => {
    expect(Buffer.from(codec.decompress(createRunFrame(3000, 10), 30_000)).toString()).toBe('x'.repeat(30_000))
  })

  it('is rejected without decompressing its 100 GB', () => {
    expect(() => codec.decompress(createRunFrame(800_000, 2 ** 17), 2 ** 20)).toThrow(/more than/)
  })
})
