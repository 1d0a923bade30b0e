import type { DataType } from '../../../columnar/types.js'
import { MAX_DECIMAL_BYTES, StreamKind } from '../messages.js'
import { ColumnReader, createRangeError } from './column.js'
import type { IntegerRunDecoder } from './run-length.js'
import type { InputStream } from './stream.js'
import type { Stripe } from './stripe.js'

/** Decimal columns, and uint64 stored as one. Each value has its own scale, and is converted to the type's. */
export class DecimalReader extends ColumnReader {
  private readonly data: InputStream
  private readonly scales: IntegerRunDecoder
  private readonly maxMagnitude: bigint

  constructor(stripe: Stripe, columnId: number, type: DataType) {
    super(stripe, columnId, type)
    this.data = stripe.openStream(columnId, StreamKind.Data)
    this.scales = stripe.openIntegers(columnId, StreamKind.Secondary, 'signed')
    this.maxMagnitude = (type.kind === 'decimal' ? 10n ** BigInt(type.precision) : 2n ** 64n) - 1n
  }

  protected async readValues(target: number, valueCount: number): Promise<void> {
    const { data, type, kernels, maxMagnitude } = this
    const scales = await this.scales.read(valueCount)
    await data.fill(valueCount * MAX_DECIMAL_BYTES)
    const isValid = kernels.decodeOrcDecimals(
      data.address,
      data.bufferedBytes,
      scales,
      valueCount,
      type.kind === 'decimal' ? type.scale : 0,
      BigInt.asIntN(64, maxMagnitude),
      maxMagnitude >> 64n,
      type.kind === 'decimal',
      4 * this.builder.words,
      target,
    )
    data.consume(kernels.getOrcConsumedBytes())
    if (!isValid) throw createRangeError(type)
  }
}
