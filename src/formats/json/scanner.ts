import { COLON, QUOTE } from '../../columnar/ascii.js'
import { decodeUtf8, NO_BYTES } from '../../columnar/column.js'
import { MarquetryError } from '../../job/error.js'
import { MAX_NESTING, MAX_STRUCT_KEYS } from '../../job/limits.js'
import type { Allocator } from '../../kernels/allocator.js'
import { ScanLimit, ShredError, STATE_BYTES, StateField } from '../../kernels/assembly/json/layout.js'
import type { Kernels } from '../../kernels/instance.js'
import { createExpectedError, createRepeatedKeyError, createStringError, RecordError } from './errors.js'
import { countLines, findNonWhitespace } from './text-search.js'

/** The number of zero bytes that must follow the text. */
export const SENTINEL_BYTES = 8
/** The length of `"fields"`, the longest token that is matched in a Vespa put. */
const MAX_PUT_TOKEN_BYTES = 8
const LONE_SURROGATE = /\p{Surrogate}/u
const LONE_SURROGATE_IN_KEY = 'a key holds half a surrogate pair, which UTF-8 cannot encode'
const EXPECTED_TOKENS: Partial<Record<ShredError, string>> = {
  [ShredError.ExpectedValue]: 'a value',
  [ShredError.ExpectedKey]: 'a key in double quotes',
  [ShredError.ExpectedColon]: "':'",
  [ShredError.ExpectedObjectDelimiter]: "',' or '}'",
  [ShredError.ExpectedArrayDelimiter]: "',' or ']'",
  [ShredError.ExpectedPut]: 'a put operation',
}

/** A text in linear memory, and the kernels' state for it. Methods take a token's offset and return the offset after it. */
export class JsonScanner {
  bytes: Uint8Array = NO_BYTES
  /** The address of `bytes`. */
  base = 0
  end = 0
  /** Whether the file ends at `end`. */
  isFinal = false
  /** Indexed by `StateField`. */
  readonly state: Uint32Array
  readonly stateAddress: number

  constructor(
    allocator: Allocator,
    readonly kernels: Kernels,
  ) {
    const { buffer, byteOffset } = allocator.bytes(STATE_BYTES)
    this.stateAddress = byteOffset
    this.state = new Uint32Array(buffer, byteOffset, STATE_BYTES / Uint32Array.BYTES_PER_ELEMENT).fill(0)
    this.state[StateField.MaxDepth] = MAX_NESTING
    this.state[StateField.MaxStructKeys] = MAX_STRUCT_KEYS
    // A random seed prevents a file whose keys all collide. No result depends on it.
    this.state[StateField.HashSeed] = Math.random() * 2 ** 32
  }

  /** The line feeds passed since the window's start. */
  get lineCount(): number {
    return this.state[StateField.LineCount]
  }

  set lineCount(lineCount: number) {
    this.state[StateField.LineCount] = lineCount
  }

  open(bytes: Uint8Array, end: number, isFinal: boolean, allowsTypePrefixes = false): void {
    this.bytes = bytes
    this.base = bytes.byteOffset
    this.end = end
    this.isFinal = isFinal
    this.state[StateField.AllowsTypePrefixes] = Number(allowsTypePrefixes)
  }

  skipWhitespace(start: number): number {
    const end = findNonWhitespace(this.bytes, start, this.end)
    this.lineCount += countLines(this.bytes, start, end)
    return end
  }

  /** Passes the colon after a key, and the white space around it. */
  skipColon(start: number): number {
    const offset = this.skipWhitespace(start)
    if (this.bytes[offset] !== COLON) this.throwExpected("':'", offset)
    return this.skipWhitespace(offset + 1)
  }

  /** Checks the syntax of a value. */
  skipValue(start: number): number {
    const end = this.kernels.skipJsonValue(this.stateAddress, this.base + start, 0, false) >>> 0
    if (end === 0) throw this.createSyntaxError()
    return end - this.base
  }

  readKey(start: number): { key: string; end: number } {
    if (this.bytes[start] !== QUOTE) this.throwExpected('a key in double quotes', start)
    const end = this.skipValue(start)
    const key: string = JSON.parse(decodeUtf8(this.bytes, start, end))
    if (LONE_SURROGATE.test(key)) throw new RecordError(start, LONE_SURROGATE_IN_KEY)
    return { key, end }
  }

  /** The end of a value that may be malformed, going by quotes and brackets alone; or `TRUNCATED` or `MALFORMED`. */
  findValueEnd(start: number, limit = ScanLimit.None, end = this.end): number {
    const length = this.kernels.findJsonValueEnd(this.base + start, this.base + end, limit)
    return length < 0 ? length : start + length
  }

  throwExpected(expected: string, offset: number): never {
    throw createExpectedError(this, expected, offset)
  }

  /** Explains the error that the last kernel call reported. */
  createSyntaxError(): RecordError | MarquetryError {
    const error: ShredError = this.state[StateField.Error]
    const offset = this.state[StateField.ErrorAddress] - this.base
    if (error === ShredError.InvalidString) return createStringError(this, offset)
    if (error === ShredError.LoneSurrogateInKey) return new RecordError(offset, LONE_SURROGATE_IN_KEY)
    if (error === ShredError.RepeatedKey) return createRepeatedKeyError(offset, this.readKey(offset).key)
    if (error === ShredError.TooDeep) {
      return new MarquetryError('limit', `values are nested more than ${MAX_NESTING} deep`, {
        line: this.lineCount + 1,
      })
    }
    const expected = EXPECTED_TOKENS[error]
    if (expected === undefined) return new MarquetryError('internal', `unexpected JSON kernel error ${error}`)
    // The kernel needs this many bytes to recognize a put's key or a type prefix, so with fewer the record is truncated.
    const lookahead = error === ShredError.ExpectedPut ? MAX_PUT_TOKEN_BYTES : this.state[StateField.AllowsTypePrefixes]
    return createExpectedError(this, expected, offset + lookahead >= this.end ? this.end : offset)
  }
}
