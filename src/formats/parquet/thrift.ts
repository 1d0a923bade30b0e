// Thrift's compact protocol. The existing packages allocate whatever length a list declares, and create a BigInt for
// every offset, which is slow for the footer of a wide file.
import type { ByteSink } from '../../columnar/byte-sink.js'
import { decodeUtf8 } from '../../columnar/column.js'
import { type ByteCursor, createCorruptDataError, writeVarint, writeZigzag } from '../encodings/varint.js'

const Wire = {
  Stop: 0,
  True: 1,
  False: 2,
  Byte: 3,
  I16: 4,
  I32: 5,
  I64: 6,
  Double: 7,
  Binary: 8,
  List: 9,
  Set: 10,
  Map: 11,
  Struct: 12,
} as const
const LONG_LIST = 15
const MAX_DEPTH = 32

export interface Thrift<T> {
  wire: number
  read(cursor: ByteCursor, wire: number): T
  write(sink: ByteSink, value: T): void
}

export type ValueOf<C> = C extends Thrift<infer T> ? T : never
type Members = Record<string, readonly [id: number, codec: Thrift<unknown>]>
type MemberValues<M extends Members> = { [K in keyof M]: ValueOf<M[K][1]> }

/** A field's header carries the value. */
export const bool: Thrift<boolean> = { wire: Wire.True, read: (_, wire) => wire === Wire.True, write: () => {} }
export const byte: Thrift<number> = {
  wire: Wire.Byte,
  read: (cursor) => cursor.readByte(),
  write: (sink, value) => sink.appendByte(value),
}
export const i32: Thrift<number> = { wire: Wire.I32, read: (cursor) => cursor.readZigzag32(), write: writeZigzag }
export const i64: Thrift<number> = { wire: Wire.I64, read: (cursor) => cursor.readZigzagNumber(), write: writeZigzag }

export const binary: Thrift<Uint8Array> = {
  wire: Wire.Binary,
  read: (cursor) => cursor.readBytes(cursor.readVarint32()),
  write(sink, value) {
    writeVarint(sink, value.length)
    sink.append(value)
  },
}

export const string: Thrift<string> = {
  wire: Wire.Binary,
  read: (cursor, wire) => decodeUtf8(binary.read(cursor, wire)),
  write(sink, value) {
    writeVarint(sink, Buffer.byteLength(value))
    sink.appendText(value)
  },
}

/** A struct kept as its bytes, to be decoded when it is needed or encoded ahead of time. */
export const encoded: Thrift<Uint8Array> = {
  wire: Wire.Struct,
  read(cursor) {
    const start = cursor.position
    skipValue(cursor, Wire.Struct, 0)
    return cursor.bytes.subarray(start, cursor.position)
  },
  write: (sink, value) => sink.append(value),
}

export function defineList<T>(item: Thrift<T>): Thrift<T[]> {
  return {
    wire: Wire.List,
    read(cursor) {
      const header = cursor.readByte()
      const items: T[] = []
      for (let remainingCount = readListLength(cursor, header); remainingCount > 0; remainingCount--)
        items.push(item.read(cursor, header & 15))
      return items
    },
    write(sink, items) {
      sink.appendByte((Math.min(items.length, LONG_LIST) << 4) | item.wire)
      if (items.length >= LONG_LIST) writeVarint(sink, items.length)
      for (const value of items) item.write(sink, value)
    },
  }
}

/** Fields that are unknown, or not of the stated type, are skipped. */
export function defineStruct<R extends Members, O extends Members>(
  required: R,
  optional: O,
): Thrift<MemberValues<R> & Partial<MemberValues<O>>> {
  const members = Object.entries({ ...required, ...optional }).map(([name, [id, codec]]) => ({ name, id, codec }))
  members.sort((a, b) => a.id - b.id)
  const byId = new Map(members.map((member) => [member.id, member]))
  const requiredNames = Object.keys(required)
  return {
    wire: Wire.Struct,
    read(cursor) {
      const value: Record<string, unknown> = {}
      for (let id = 0, header = cursor.readByte(); header !== Wire.Stop; header = cursor.readByte()) {
        const wire = header & 15
        id = header >> 4 ? id + (header >> 4) : cursor.readZigzag32()
        const member = byId.get(id)
        if (member?.codec.wire === (wire === Wire.False ? Wire.True : wire))
          value[member.name] = member.codec.read(cursor, wire)
        else skipValue(cursor, wire, 0)
      }
      for (const name of requiredNames)
        if (value[name] === undefined) throw createCorruptDataError(`its metadata lacks a ${name}`)
      return value as MemberValues<R> & Partial<MemberValues<O>>
    },
    write(sink, object) {
      let last = 0
      for (const { name, id, codec } of members) {
        const value = (object as Record<string, unknown>)[name]
        if (value === undefined) continue
        const wire = value === false ? Wire.False : codec.wire
        sink.appendByte(id - last > 15 ? wire : ((id - last) << 4) | wire)
        if (id - last > 15) writeZigzag(sink, id)
        codec.write(sink, value)
        last = id
      }
      sink.appendByte(Wire.Stop)
    },
  }
}

export function readStruct<T>(codec: Thrift<T>, cursor: ByteCursor): T {
  return codec.read(cursor, Wire.Struct)
}

function readListLength(cursor: ByteCursor, header: number): number {
  const length = header >> 4 === LONG_LIST ? cursor.readVarint32() : header >> 4
  if (length > cursor.remaining)
    throw createCorruptDataError(`a metadata list declares ${length} items, but ${cursor.remaining} bytes remain`)
  return length
}

function skipValue(cursor: ByteCursor, wire: number, depth: number): void {
  if (depth > MAX_DEPTH) throw createCorruptDataError(`its metadata nests deeper than ${MAX_DEPTH} levels`)
  if (wire === Wire.True || wire === Wire.False) return
  if (wire === Wire.Byte || wire === Wire.Double) cursor.skip(wire === Wire.Byte ? 1 : 8)
  else if (wire >= Wire.I16 && wire <= Wire.I64) cursor.readVarint64()
  else if (wire === Wire.Binary) cursor.skip(cursor.readVarint32())
  else if (wire === Wire.List || wire === Wire.Set) {
    const header = cursor.readByte()
    for (let remainingCount = readListLength(cursor, header); remainingCount > 0; remainingCount--)
      skipItem(cursor, header & 15, depth)
  } else if (wire === Wire.Map) {
    const entries = cursor.readVarint32()
    const kinds = entries > 0 ? cursor.readByte() : 0
    for (let i = 0; i < 2 * entries; i++) skipItem(cursor, i % 2 === 0 ? kinds >> 4 : kinds & 15, depth)
  } else if (wire === Wire.Struct) {
    for (let header = cursor.readByte(); header !== Wire.Stop; header = cursor.readByte()) {
      if (header >> 4 === 0) cursor.readZigzag32()
      skipValue(cursor, header & 15, depth + 1)
    }
  } else throw createCorruptDataError(`its metadata has the unknown Thrift type ${wire}`)
}

/** Outside a field's header a boolean takes a byte. */
function skipItem(cursor: ByteCursor, wire: number, depth: number): void {
  skipValue(cursor, wire <= Wire.False ? Wire.Byte : wire, depth + 1)
}
