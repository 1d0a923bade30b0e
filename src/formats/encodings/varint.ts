import type { ByteSink } from '../../columnar/byte-sink.js'
import { NO_BYTES } from '../../columnar/column.js'
import { MarquetryError } from '../../job/error.js'

const CONTINUATION_BIT = 0x80
const PAYLOAD_MASK = 0x7f
const TWO_32 = 2 ** 32
export const MAX_VARINT_BYTES = 10

export function createCorruptDataError(reason: string): MarquetryError {
  return new MarquetryError('data', `the file is corrupt: ${reason}`)
}

/** Reads `bytes[position, end)`. Reading past `end` is a `data` error. */
export class ByteCursor {
  bytes: Uint8Array
  position: number
  end: number
  /** The halves of the last 64-bit value, each as a signed 32-bit word. */
  low = 0
  high = 0

  constructor(bytes: Uint8Array = NO_BYTES, position = 0, end = bytes.length) {
    this.bytes = bytes
    this.position = position
    this.end = end
  }

  reset(bytes: Uint8Array, position = 0, end = bytes.length): void {
    this.bytes = bytes
    this.position = position
    this.end = end
  }

  get remaining(): number {
    return this.end - this.position
  }

  readByte(): number {
    if (this.position >= this.end)
      throw createCorruptDataError(`unexpected end of data at offset ${this.end} of a buffer`)
    return this.bytes[this.position++]
  }

  /** Moves past `count` bytes, and returns the offset of the first. */
  skip(count: number): number {
    const { position } = this
    if (!(count >= 0 && count <= this.end - position))
      throw createCorruptDataError(
        `unexpected end of data: ${count} bytes are required, and ${this.end - position} remain`,
      )
    this.position = position + count
    return position
  }

  /** A view of the next `count` bytes. */
  readBytes(count: number): Uint8Array {
    return this.bytes.subarray(this.skip(count), this.position)
  }

  /** An unsigned varint below 2^32. */
  readVarint32(): number {
    const first = this.readByte()
    if (first < CONTINUATION_BIT) return first
    this.position--
    this.readVarint64()
    if (this.high !== 0) throw createCorruptDataError('a 32-bit number is too large')
    return this.low >>> 0
  }

  readZigzag32(): number {
    const encoded = this.readVarint32()
    return (encoded >>> 1) ^ -(encoded & 1)
  }

  /** Reads an unsigned varint into `low` and `high`. */
  readVarint64(): void {
    let low = 0
    for (let shift = 0; shift < 28; shift += 7) {
      const readByte = this.readByte()
      low |= (readByte & PAYLOAD_MASK) << shift
      if (readByte < CONTINUATION_BIT) {
        this.low = low
        this.high = 0
        return
      }
    }
    let readByte = this.readByte()
    let high = (readByte & PAYLOAD_MASK) >> 4
    this.low = low | (readByte << 28)
    for (let shift = 3; readByte >= CONTINUATION_BIT; shift += 7) {
      readByte = this.readByte()
      if (shift === 31 && readByte > 1) throw createCorruptDataError('a 64-bit number is too large')
      high |= (readByte & PAYLOAD_MASK) << shift
    }
    this.high = high
  }

  /** Reads a zigzag varint into `low` and `high`, in two's complement. */
  readZigzag64(): void {
    this.readVarint64()
    const { low, high } = this
    const sign = -(low & 1)
    this.low = ((low >>> 1) | (high << 31)) ^ sign
    this.high = (high >>> 1) ^ sign
  }

  /** A 64-bit zigzag varint as a double, which is exact for any real size, count or offset. */
  readZigzagNumber(): number {
    this.readZigzag64()
    const { low, high } = this
    return high === low >> 31 ? low : high * TWO_32 + (low >>> 0)
  }
}

/** Writes an unsigned 64-bit varint into reserved capacity, and returns the end offset. */
function putVarint64(bytes: Uint8Array, position: number, low: number, high: number): number {
  let to = position
  let rest = low | 0
  for (let upper = high | 0; upper !== 0 || (rest & ~PAYLOAD_MASK) !== 0; upper >>>= 7) {
    bytes[to++] = rest | CONTINUATION_BIT
    rest = (rest >>> 7) | (upper << 25)
  }
  bytes[to] = rest
  return to + 1
}

/** Writes a signed 64-bit value into reserved capacity, and returns the end offset. */
function putZigzag64(bytes: Uint8Array, position: number, low: number, high: number): number {
  const sign = high >> 31
  return putVarint64(bytes, position, (low << 1) ^ sign, ((high << 1) | (low >>> 31)) ^ sign)
}

export function writeVarint64(sink: ByteSink, low: number, high: number): void {
  sink.reserve(MAX_VARINT_BYTES)
  sink.length = putVarint64(sink.bytes, sink.length, low, high)
}

export function writeZigzag64(sink: ByteSink, low: number, high: number): void {
  sink.reserve(MAX_VARINT_BYTES)
  sink.length = putZigzag64(sink.bytes, sink.length, low, high)
}

/** Writes a safe integer that is not negative. */
export function writeVarint(sink: ByteSink, value: number): void {
  writeVarint64(sink, value | 0, Math.floor(value / TWO_32) | 0)
}

/** Writes any safe integer. */
export function writeZigzag(sink: ByteSink, value: number): void {
  writeZigzag64(sink, value | 0, Math.floor(value / TWO_32) | 0)
}
