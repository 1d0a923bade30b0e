import { toBuffer } from './buffer.js'

const PRIME_1 = 0x9e3779b1 | 0
const PRIME_2 = 0x85ebca77 | 0
const PRIME_3 = 0xc2b2ae3d | 0
const PRIME_4 = 0x27d4eb2f
const PRIME_5 = 0x165667b1
const STRIPE_BYTES = 16

/** XXH32 with seed 0, the checksum of lz4 frames. */
export class XxHash32 {
  private readonly lanes = Int32Array.of(PRIME_1 + PRIME_2, PRIME_2, 0, -PRIME_1)
  private tail: Buffer = Buffer.alloc(0)
  private length = 0

  update(more: Uint8Array): this {
    const bytes = this.tail.length > 0 ? Buffer.concat([this.tail, more]) : toBuffer(more)
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
    const end = bytes.length - (bytes.length % STRIPE_BYTES)
    let [a, b, c, d] = this.lanes
    for (let offset = 0; offset < end; offset += STRIPE_BYTES) {
      a = round(a, view.getInt32(offset, true))
      b = round(b, view.getInt32(offset + 4, true))
      c = round(c, view.getInt32(offset + 8, true))
      d = round(d, view.getInt32(offset + 12, true))
    }
    this.lanes.set([a, b, c, d])
    this.tail = Buffer.from(bytes.subarray(end))
    this.length += more.length
    return this
  }

  computeDigest(): number {
    const { tail, length } = this
    const [a, b, c, d] = this.lanes
    let hash =
      length +
      (length < STRIPE_BYTES ? PRIME_5 : rotateLeft(a, 1) + rotateLeft(b, 7) + rotateLeft(c, 12) + rotateLeft(d, 18))
    let offset = 0
    for (; offset + 4 <= tail.length; offset += 4) {
      hash = Math.imul(rotateLeft(hash + Math.imul(tail.readInt32LE(offset), PRIME_3), 17), PRIME_4)
    }
    for (; offset < tail.length; offset++)
      hash = Math.imul(rotateLeft(hash + Math.imul(tail[offset], PRIME_5), 11), PRIME_1)
    hash = Math.imul(hash ^ (hash >>> 15), PRIME_2)
    hash = Math.imul(hash ^ (hash >>> 13), PRIME_3)
    return (hash ^ (hash >>> 16)) >>> 0
  }
}

function round(lane: number, word: number): number {
  return Math.imul(rotateLeft((lane + Math.imul(word, PRIME_2)) | 0, 13), PRIME_1)
}

function rotateLeft(value: number, bits: number): number {
  return (value << bits) | (value >>> (32 - bits))
}
