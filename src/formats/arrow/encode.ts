import type { RecordBatch } from '@uwdata/flechette'
import { toDataView } from '../../columnar/arrays.js'
import { type ByteSink, copyBytes } from '../../columnar/byte-sink.js'
import { applyValidity } from '../../columnar/cast-column.js'
import { type Column, getWordArray, Layout, NO_BYTES } from '../../columnar/column.js'
import type { BlockCodec } from '../../compression/block-codec.js'
import { countFlags, packFlags } from '../encodings/flags.js'

const ALIGNMENT = 8
const UUID_BYTES = 16

type ValueArray = Uint8Array | Int8Array | Int16Array | Int32Array | Float32Array | Float64Array

/** Lays columns out as the body of a record batch. They must have no dictionaries, and are written to. */
export class BodyEncoder {
  nodes: RecordBatch['nodes'] = []
  regions: RecordBatch['regions'] = []
  /** The body's buffers, each to be padded to a multiple of 8 bytes. */
  readonly buffers: Uint8Array[][] = []
  length = 0

  constructor(private readonly codec?: BlockCodec) {}

  appendColumn(column: Column): void {
    const { length, valid } = column
    const validityBitmap = valid === null ? NO_BYTES : packFlags(valid, length)
    this.nodes.push({ length, nullCount: valid === null ? 0 : zeroNullSlots(column, valid) })
    this.appendBuffer(validityBitmap)
    switch (column.layout) {
      case Layout.Bools:
        this.appendBuffer(packFlags(column.bytes, length))
        return
      case Layout.Ints:
        this.appendBuffer(getStoredInts(column))
        return
      case Layout.Floats: {
        const floats = column.floats.subarray(0, length)
        this.appendBuffer(column.type.kind === 'float' && column.type.bits === 32 ? new Float32Array(floats) : floats)
        return
      }
      case Layout.Bytes:
        this.appendByteStrings(column)
        return
      case Layout.Lists:
        this.appendBuffer(column.offsets.subarray(0, length + 1))
        if (column.type.kind === 'map') {
          this.nodes.push({ length: column.offsets[length], nullCount: 0 })
          this.appendBuffer(NO_BYTES)
        }
    }
    const parent = column.layout === Layout.Struct ? valid : null
    for (const child of column.children) this.appendColumn(applyValidity(child, parent))
  }

  writeTo(sink: ByteSink): void {
    sink.reserve(this.length)
    for (const segments of this.buffers) {
      for (const segment of segments) sink.append(segment)
      while (sink.length % ALIGNMENT !== 0) sink.appendByte(0)
    }
  }

  private appendByteStrings(column: Column): void {
    const { type, length, offsets, bytes } = column
    const width = type.kind === 'uuid' ? UUID_BYTES : type.kind === 'binary' ? type.width : undefined
    if (width === undefined) {
      this.appendBuffer(offsets.subarray(0, length + 1))
      this.appendBuffer(bytes.subarray(0, offsets[length]))
      return
    }
    const fixed = new Uint8Array(length * width)
    for (let row = 0; row < length; row++) {
      if (offsets[row + 1] - offsets[row] === width)
        copyBytes(bytes, offsets[row], offsets[row + 1], fixed, row * width)
    }
    this.appendBuffer(fixed)
  }

  private appendBuffer(values: ValueArray): void {
    const uncompressed = new Uint8Array(values.buffer, values.byteOffset, values.byteLength)
    const segments =
      this.codec === undefined || uncompressed.length === 0 ? [uncompressed] : compressBuffer(uncompressed, this.codec)
    const length = segments.reduce((sum, segment) => sum + segment.length, 0)
    this.regions.push({ offset: this.length, length })
    this.buffers.push(segments)
    this.length += Math.ceil(length / ALIGNMENT) * ALIGNMENT
  }
}

function compressBuffer(uncompressed: Uint8Array, codec: BlockCodec): Uint8Array[] {
  const size = new Uint8Array(8)
  toDataView(size).setBigInt64(0, BigInt(uncompressed.length), true)
  return [size, codec.compress(uncompressed)]
}

/** A null's slot may hold a value of some other row, even of one filtered out. Zeroes the slots, and counts them. */
function zeroNullSlots(column: Column, valid: Uint8Array): number {
  const { layout, offsets, length } = column
  if (layout === Layout.Bools) zeroNullFlags(column.bytes, valid, length)
  else if (layout === Layout.Bytes) zeroNullBytes(column.bytes, offsets, valid, length)
  else if (layout === Layout.Ints || layout === Layout.Floats) zeroNullWords(...getWordArray(column), valid, length)
  return length - countFlags(valid, 0, length)
}

function zeroNullFlags(flags: Uint8Array, valid: Uint8Array, length: number): void {
  for (let row = 0; row < length; row++) flags[row] &= valid[row]
}

function zeroNullBytes(bytes: Uint8Array, offsets: Int32Array, valid: Uint8Array, length: number): void {
  for (let row = 0; row < length; row++) {
    if (((offsets[row + 1] - offsets[row]) & (valid[row] - 1)) !== 0) bytes.fill(0, offsets[row], offsets[row + 1])
  }
}

function zeroNullWords(values: Int32Array, words: number, valid: Uint8Array, length: number): void {
  for (let word = 0; word < words; word++) {
    for (let row = 0, index = word; row < length; row++, index += words) values[index] &= -valid[row]
  }
}

function getStoredInts(column: Column): ValueArray {
  const { type, length, words } = column
  const ints = column.ints.subarray(0, length * words)
  if (type.kind === 'int' && type.bits < 32) return type.bits === 8 ? new Int8Array(ints) : new Int16Array(ints)
  if (type.kind === 'time' && type.unit === 'ms') return Int32Array.from({ length }, (_, row) => ints[2 * row])
  if (type.kind !== 'decimal' || words > 2) return ints
  const wide = new Int32Array(4 * length)
  for (let row = 0; row < length; row++) {
    wide[4 * row] = ints[2 * row]
    wide[4 * row + 1] = ints[2 * row + 1]
    wide[4 * row + 2] = ints[2 * row + 1] >> 31
    wide[4 * row + 3] = ints[2 * row + 1] >> 31
  }
  return wide
}
