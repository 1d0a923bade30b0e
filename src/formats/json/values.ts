import { types } from 'node:util'
import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  LINE_FEED,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  SPACE,
} from '../../columnar/ascii.js'
import { ByteSink } from '../../columnar/byte-sink.js'
import { MarquetryError } from '../../job/error.js'
import { MAX_NESTING } from '../../job/limits.js'
import { TypePrefix } from '../../kernels/assembly/json/layout.js'

const CHUNK_BYTES = 2 ** 18
const MAX_ASCII = 0x7f
/** From this length on, V8's own escaping and encoding are faster than a loop. */
const MIN_NATIVE_LENGTH = 96
const isOwnProperty = Object.prototype.hasOwnProperty

/** JavaScript rows as NDJSON, extended with private forms for `Date`, `Uint8Array` and `Map`. */
export async function* serializeValues(rows: Iterable<unknown> | AsyncIterable<unknown>): AsyncIterable<Uint8Array> {
  const serializer = new Serializer()
  // `for await` would cost a turn of the microtask queue for each row of an array.
  if (Symbol.asyncIterator in rows) {
    for await (const row of rows) if (serializer.appendRow(row)) yield serializer.takeChunk()
  } else {
    for (const row of rows) if (serializer.appendRow(row)) yield serializer.takeChunk()
  }
  const lastChunk = serializer.takeChunk()
  if (lastChunk.length > 0) yield lastChunk
}

class Serializer {
  private readonly sink = new ByteSink()
  private rowCount = 0
  /** The containers around the current value, and the key or index that leads into each. */
  private readonly ancestors: object[] = []
  private readonly path: (string | number)[] = []

  /** Returns whether a chunk is ready. */
  appendRow(row: unknown): boolean {
    const { sink } = this
    const start = sink.length
    this.rowCount++
    this.writeValue(row)
    // The keys of a row that is a `Map` are columns, so its tag is removed.
    if (sink.bytes[start] !== OPEN_BRACE && types.isMap(row)) sink.bytes.copyWithin(start, start + 1, sink.length--)
    sink.appendByte(LINE_FEED)
    return sink.length >= CHUNK_BYTES
  }

  takeChunk(): Uint8Array {
    const bytes = this.sink.getWrittenBytes().slice()
    this.sink.length = 0
    return bytes
  }

  private writeValue(value: unknown): void {
    if (typeof value === 'string') this.writeString(value)
    else if (typeof value === 'number') this.writeAscii(formatNumber(value))
    else if (typeof value === 'boolean' || typeof value === 'bigint') this.writeAscii(String(value))
    else if (value === undefined || value === null) this.writeAscii('null')
    else if (typeof value === 'object') this.writeObject(value)
    else throw this.createError(`a ${typeof value} cannot be stored`)
  }

  private writeAscii(text: string): void {
    const { sink } = this
    sink.reserve(text.length)
    const { bytes, length } = sink
    for (let index = 0; index < text.length; index++) bytes[length + index] = text.charCodeAt(index)
    sink.length += text.length
  }

  private writeString(text: string): void {
    if (text.length >= MIN_NATIVE_LENGTH || !this.writeUnescapedString(text)) this.sink.appendText(JSON.stringify(text))
  }

  /** Returns false, and writes nothing, if the text is not ASCII or needs an escape. */
  private writeUnescapedString(text: string): boolean {
    const { sink } = this
    sink.reserve(text.length + 2)
    const { bytes } = sink
    let offset = sink.length
    bytes[offset++] = QUOTE
    for (let index = 0; index < text.length; index++) {
      const codeUnit = text.charCodeAt(index)
      if (codeUnit < SPACE || codeUnit > MAX_ASCII || codeUnit === QUOTE || codeUnit === BACKSLASH) return false
      bytes[offset++] = codeUnit
    }
    bytes[offset] = QUOTE
    sink.length = offset + 1
    return true
  }

  private writeObject(value: object): void {
    const { ancestors } = this
    if (ancestors.includes(value)) throw this.createError('the value contains itself')
    if (ancestors.length >= MAX_NESTING)
      throw this.createError(`values are nested more than ${MAX_NESTING} deep`, 'limit')
    this.path[ancestors.push(value) - 1] = ''
    if (Array.isArray(value)) this.writeItems(value)
    else if (Object.getPrototypeOf(value) === Object.prototype && !('toJSON' in value)) this.writeMembers(value)
    else this.writeInstance(value)
    ancestors.pop()
  }

  private writeInstance(value: object): void {
    if (types.isDate(value)) {
      if (Number.isNaN(value.getTime())) throw this.createError('the Date is invalid')
      this.sink.appendByte(TypePrefix.Date)
      this.writeString(Date.prototype.toISOString.call(value))
    } else if (types.isUint8Array(value) || types.isAnyArrayBuffer(value)) {
      const bytes = types.isUint8Array(value)
        ? Buffer.from(value.buffer, value.byteOffset, value.length)
        : Buffer.from(value)
      this.sink.appendByte(TypePrefix.Binary)
      this.writeString(bytes.toString('base64'))
    } else if (types.isMap(value)) this.writeEntries(value)
    else if (types.isSet(value) || types.isTypedArray(value)) this.writeItems([...value])
    else if ('toJSON' in value && typeof value.toJSON === 'function') this.writeValue(value.toJSON())
    else if (types.isBoxedPrimitive(value)) this.writeValue(value.valueOf())
    else {
      // A Promise, a RegExp or an Error has no enumerable keys, so its content would be lost.
      const className = Object.prototype.toString.call(value).slice('[object '.length, -1)
      if (className !== 'Object' && Object.keys(value).length === 0)
        throw this.createError(`a value of class ${className} cannot be stored`)
      this.writeMembers(value)
    }
  }

  private writeItems(items: readonly unknown[]): void {
    const depth = this.ancestors.length - 1
    this.sink.appendByte(OPEN_BRACKET)
    for (let index = 0; index < items.length; index++) {
      this.path[depth] = index
      if (index > 0) this.sink.appendByte(COMMA)
      this.writeValue(items[index])
    }
    this.sink.appendByte(CLOSE_BRACKET)
  }

  private writeMembers(object: object): void {
    let index = 0
    this.sink.appendByte(OPEN_BRACE)
    // V8 reads a member through the key of a `for...in` without a lookup, and elides this form of the test.
    for (const key in object) {
      if (isOwnProperty.call(object, key)) this.writeMember(index++, key, (object as Record<string, unknown>)[key])
    }
    this.sink.appendByte(CLOSE_BRACE)
  }

  private writeEntries(map: ReadonlyMap<unknown, unknown>): void {
    const keys = [...map.keys()]
    const hasStringKeys = keys.every((key) => typeof key === 'string')
    if (!hasStringKeys && !keys.every(isInt64))
      throw this.createError("a Map's keys must all be strings or all be integers")
    this.sink.appendByte(hasStringKeys ? TypePrefix.Map : TypePrefix.NumberMap)
    this.sink.appendByte(OPEN_BRACE)
    for (const [index, key] of keys.entries()) this.writeMember(index, String(key), map.get(key))
    this.sink.appendByte(CLOSE_BRACE)
  }

  private writeMember(index: number, key: string, value: unknown): void {
    this.path[this.ancestors.length - 1] = key
    if (index > 0) this.sink.appendByte(COMMA)
    this.writeString(key)
    this.sink.appendByte(COLON)
    this.writeValue(value)
  }

  private createError(reason: string, code: 'data' | 'limit' = 'data'): MarquetryError {
    const steps = this.path.slice(0, Math.min(this.ancestors.length, 8)).filter((step) => step !== '')
    const column = steps.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`)).join('')
    return new MarquetryError(code, reason, { line: this.rowCount, column: column.replace(/^\./, '') || undefined })
  }
}

function formatNumber(value: number): string {
  if (Object.is(value, -0)) return '-0'
  // Past 2^53 the digits of a double are not those of the integer that it equals.
  return Math.abs(value) <= Number.MAX_SAFE_INTEGER ? String(value) : value.toExponential()
}

function isInt64(key: unknown): boolean {
  return typeof key === 'bigint' ? BigInt.asIntN(64, key) === key : Number.isSafeInteger(key)
}
