import { expect, test } from 'vitest'
import { ByteSink } from '../../../src/columnar/byte-sink.js'
import { ByteCursor, writeVarint, writeZigzag, writeZigzag64 } from '../../../src/formats/encodings/varint.js'

test('varints have the bytes that the protobuf and Avro specifications give', () => {
  const sink = new ByteSink()
  writeVarint(sink, 300)
  for (const value of [0, -1, 1, -64, 64]) writeZigzag(sink, value)
  expect([...sink.getWrittenBytes()]).toEqual([0xac, 0x02, 0, 1, 2, 0x7f, 0x80, 0x01])
})

test('every 64-bit value survives as a zigzag varint', () => {
  const check = (value) => {
    const sink = new ByteSink()
    writeZigzag64(sink, Number(BigInt.asIntN(32, value)), Number(value >> 32n))
    const cursor = new ByteCursor(sink.getWrittenBytes())
    cursor.readZigzag64()
    expect([(BigInt(cursor.high) << 32n) | BigInt(cursor.low >>> 0), cursor.remaining]).toEqual([value, 0])
  }
  for (let bit = 0n; bit < 63n; bit++) for (const value of [1n << bit, -(2n << bit), (2n << bit) - 1n]) check(value)
})

test('a varint that is truncated or too long is a data error', () => {
  expect(() => new ByteCursor(Uint8Array.of(0x80)).readVarint64()).toThrow(/unexpected end of data/)
  expect(() => new ByteCursor(new Uint8Array(20).fill(0xff)).readVarint64()).toThrow(/too large/)
})
