// "Run Length Encoding" in the ORC specification.
import { growArray } from '../../../columnar/arrays.js'
import { NO_BYTES } from '../../../columnar/column.js'
import { INVALID_RUN, MAX_RUN_LENGTH } from '../../../kernels/assembly/orc/constants.js'
import { createCorruptDataError } from '../../encodings/varint.js'
import { createTruncatedStreamError, type InputStream } from './stream.js'

/** Kernels decode complete runs, so this keeps the values of the last run that have not been requested yet. */
abstract class RunDecoder {
  protected values: Uint8Array = NO_BYTES
  /** The indices of the first unread value and of the end. */
  private start = 0
  private end = 0

  constructor(
    protected readonly input: InputStream,
    private readonly valueBytes: number,
  ) {}

  /** The address of the next `count` values, which the caller may overwrite until the next call. */
  async read(count: number): Promise<number> {
    if ((await this.peek(count)) < count) throw createTruncatedStreamError()
    this.start += count
    return this.values.byteOffset + (this.start - count) * this.valueBytes
  }

  /** How many values the stream has left, counting only to `maxCount`. */
  async peek(maxCount: number): Promise<number> {
    const { input } = this
    if (this.end - this.start >= maxCount) return maxCount
    this.compact(maxCount)
    while (true) {
      const count = this.decodeRuns(maxCount - this.end, this.values.byteOffset + this.end * this.valueBytes)
      if (count === INVALID_RUN) throw createCorruptDataError('a run of integer RLE is malformed')
      this.end += count
      input.consume(input.pool.kernels.getOrcConsumedBytes())
      if (this.end >= maxCount) return maxCount
      if (!input.isExhausted) await input.fill(input.bufferedBytes + 1)
      else if (input.bufferedBytes > 0) throw createTruncatedStreamError()
      else return this.end
    }
  }

  /** Makes the next `read` start with the last value again. */
  protected unreadValue(): void {
    this.start--
  }

  protected abstract decodeRuns(minCount: number, target: number): number

  /** Moves the unread values to the start, with capacity for `count` values and one more run. */
  private compact(count: number): void {
    const { valueBytes, values } = this
    const { pool } = this.input
    this.end -= this.start
    pool.kernels.copyMemory(values.byteOffset, values.byteOffset + this.start * valueBytes, this.end * valueBytes)
    this.start = 0
    const byteCount = (count + MAX_RUN_LENGTH) * valueBytes
    if (values.length < byteCount)
      this.values = growArray(values, Math.max(byteCount, 2 * values.length), this.end * valueBytes, pool)
  }
}

export class ByteRunDecoder extends RunDecoder {
  constructor(input: InputStream) {
    super(input, 1)
  }

  protected decodeRuns(minCount: number, target: number): number {
    const { input } = this
    return input.pool.kernels.decodeOrcByteRuns(input.address, input.bufferedBytes, minCount, target)
  }
}

/** Bits from the top of each byte, under byte RLE. */
export class BooleanRunDecoder extends ByteRunDecoder {
  private firstBit = 0

  /** Stores the next `count` values at `target` as 0 or 1. */
  async readFlags(count: number, target: number): Promise<void> {
    const endBit = this.firstBit + count
    this.input.pool.kernels.unpackOrcBooleans(await this.read((endBit + 7) >> 3), this.firstBit, count, target)
    this.firstBit = endBit & 7
    if (this.firstBit !== 0) this.unreadValue()
  }
}

/** Decodes integer RLE to 64-bit values. */
export class IntegerRunDecoder extends RunDecoder {
  constructor(
    input: InputStream,
    private readonly version: 1 | 2,
    private readonly isSigned: boolean,
  ) {
    super(input, 8)
  }

  /** The values at an address that `read` returned, each as its low and its high word. */
  viewPairs(address: number, count: number): Int32Array {
    return new Int32Array(this.values.buffer, address, 2 * count)
  }

  protected decodeRuns(minCount: number, target: number): number {
    const { input, version, isSigned } = this
    return input.pool.kernels.decodeOrcIntegerRuns(
      input.address,
      input.bufferedBytes,
      version,
      isSigned,
      minCount,
      target,
    )
  }
}
