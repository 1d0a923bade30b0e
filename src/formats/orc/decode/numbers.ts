import type { DataType, LeafType } from '../../../columnar/types.js'
import { GREGORIAN_START, rebaseJulianDays } from '../../encodings/calendar.js'
import { StreamKind } from '../messages.js'
import { ColumnReader, createRangeError } from './column.js'
import { BooleanRunDecoder, ByteRunDecoder, type IntegerRunDecoder } from './run-length.js'
import type { InputStream } from './stream.js'
import type { Stripe } from './stripe.js'

export class BooleanReader extends ColumnReader {
  private readonly data: BooleanRunDecoder

  constructor(stripe: Stripe, columnId: number, type: DataType) {
    super(stripe, columnId, type)
    this.data = new BooleanRunDecoder(stripe.openStream(columnId, StreamKind.Data))
  }

  protected readValues(target: number, valueCount: number): Promise<void> {
    return this.data.readFlags(valueCount, target)
  }
}

export class ByteReader extends ColumnReader {
  private readonly data: ByteRunDecoder

  constructor(stripe: Stripe, columnId: number, type: DataType) {
    super(stripe, columnId, type)
    this.data = new ByteRunDecoder(stripe.openStream(columnId, StreamKind.Data))
  }

  protected async readValues(target: number, valueCount: number): Promise<void> {
    this.kernels.widenOrcBytes(await this.data.read(valueCount), valueCount, target)
  }
}

/** Short, int, long and date columns. */
export class IntegerReader extends ColumnReader {
  private readonly data: IntegerRunDecoder
  private readonly isHybridDate: boolean

  constructor(stripe: Stripe, columnId: number, type: DataType) {
    super(stripe, columnId, type)
    this.data = stripe.openIntegers(columnId, StreamKind.Data, 'signed')
    this.isHybridDate = type.kind === 'date' && stripe.tail.isHybridCalendar
  }

  protected async readValues(target: number, valueCount: number): Promise<void> {
    const { kernels, type, builder } = this
    const values = await this.data.read(valueCount)
    if (builder.words === 2) {
      kernels.copyMemory(target, values, 8 * valueCount)
      return
    }
    const { bits, signed } = type.kind === 'int' ? type : { bits: 32, signed: true }
    const minValue = signed ? -(2 ** (bits - 1)) : 0
    const maxValue = minValue + 2 ** bits - 1
    if (this.isHybridDate && kernels.narrowOrcIntegers(values, valueCount, GREGORIAN_START, maxValue, target)) return
    if (!kernels.narrowOrcIntegers(values, valueCount, minValue, maxValue, target)) throw createRangeError(type)
    if (this.isHybridDate) rebaseDays(builder.ints.subarray(builder.length, builder.length + valueCount))
  }
}

function rebaseDays(days: Int32Array): void {
  for (let index = 0; index < days.length; index++) days[index] = rebaseJulianDays(days[index])
}

export class FloatReader extends ColumnReader {
  private readonly data: InputStream
  private readonly valueBytes: number

  constructor(stripe: Stripe, columnId: number, type: LeafType & { kind: 'float' }) {
    super(stripe, columnId, type)
    this.data = stripe.openStream(columnId, StreamKind.Data)
    this.valueBytes = type.bits / 8
  }

  protected async readValues(target: number, valueCount: number): Promise<void> {
    const { data, kernels } = this
    const byteCount = valueCount * this.valueBytes
    await data.fill(byteCount)
    if (this.valueBytes === 8) kernels.copyMemory(target, data.consume(byteCount), byteCount)
    else kernels.widenOrcFloats(data.consume(byteCount), valueCount, target)
  }
}
