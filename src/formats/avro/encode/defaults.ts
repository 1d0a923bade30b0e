import { ByteSink } from '../../../columnar/byte-sink.js'
import { MAX_NESTING } from '../../../job/limits.js'
import { writeZigzag } from '../../encodings/varint.js'
import type { AvroType } from '../declaration.js'

/** A field's default in the binary encoding, or undefined if it is not a value of the type. */
export function encodeDefault(type: AvroType, value: unknown, depth = 0): Uint8Array | undefined {
  const sink = new ByteSink(16)
  return writeValue(sink, type, value, depth) ? sink.getWrittenBytes() : undefined
}

function writeValue(sink: ByteSink, type: AvroType, value: unknown, depth: number): boolean {
  if (depth > MAX_NESTING) return false
  const isObject = typeof value === 'object' && value !== null && !Array.isArray(value)
  const writeChild = (child: AvroType, item: unknown): boolean => writeValue(sink, child, item, depth + 1)
  const writeLong = (number: number): true => {
    writeZigzag(sink, number)
    return true
  }
  const writeRaw = (bytes: Uint8Array): true => {
    sink.append(bytes)
    return true
  }
  const writeSized = (bytes: Uint8Array): boolean => writeLong(bytes.length) && writeRaw(bytes)
  const writeBlocks = <T>(items: T[], writeItem: (item: T) => boolean): boolean =>
    (items.length === 0 || (writeLong(items.length) && items.every(writeItem))) && writeLong(0)

  switch (type.kind) {
    case 'null':
      return value === null
    case 'boolean':
      return typeof value === 'boolean' && writeRaw(Uint8Array.of(Number(value)))
    case 'int':
      return typeof value === 'number' && value === (value | 0) && writeLong(value)
    case 'long':
      return Number.isSafeInteger(value) && writeLong(value as number)
    case 'float':
    case 'double': {
      const floats = type.kind === 'float' ? Float32Array : Float64Array
      return typeof value === 'number' && writeRaw(new Uint8Array(new floats([value]).buffer))
    }
    case 'string':
    case 'bytes':
      return typeof value === 'string' && writeSized(Buffer.from(value, type.kind === 'string' ? 'utf8' : 'latin1'))
    case 'fixed':
      return typeof value === 'string' && value.length === type.size && writeRaw(Buffer.from(value, 'latin1'))
    case 'enum':
      return type.symbols.includes(value as string) && writeLong(type.symbols.indexOf(value as string))
    case 'array':
      return Array.isArray(value) && writeBlocks(value, (item) => writeChild(type.items, item))
    case 'map':
      return (
        isObject &&
        writeBlocks(Object.entries(value), ([key, item]) => writeChild(type.keys, key) && writeChild(type.values, item))
      )
    case 'record': {
      const entries = new Map(isObject ? Object.entries(value) : [])
      return (
        isObject &&
        type.fields.every((field) =>
          writeChild(field.type, entries.has(field.name) ? entries.get(field.name) : field.default),
        )
      )
    }
    case 'union':
      return type.branches.some((branch, i) => {
        const bytes = encodeDefault(branch, value, depth + 1)
        return bytes !== undefined && writeLong(i) && writeRaw(bytes)
      })
  }
}
