import { ColumnBuilder } from '../../../columnar/builder.js'
import type { Column } from '../../../columnar/column.js'
import { parseStringColumn } from '../../../columnar/parsing/parse-text.js'
import { type DataType, INT32, STRING } from '../../../columnar/types.js'
import { MarquetryError } from '../../../job/error.js'
import { areUtf8 } from '../../encodings/text.js'
import { createCorruptDataError } from '../../encodings/varint.js'
import { Encoding, StreamKind } from '../messages.js'
import { appendOffsets, ColumnReader, createRangeError, MAX_READ_COUNT } from './column.js'
import type { IntegerRunDecoder } from './run-length.js'
import type { InputStream } from './stream.js'
import type { Stripe } from './stripe.js'

const UUID_BYTES = 16

export function createStringReader(stripe: Stripe, columnId: number, type: DataType): ColumnReader {
  const { kind } = stripe.getEncoding(columnId)
  const isDirect = kind === Encoding.Direct || kind === Encoding.DirectV2
  return isDirect ? new DirectReader(stripe, columnId, type) : new DictionaryReader(stripe, columnId, type)
}

/** Strings and binary values that are stored consecutively. */
class DirectReader extends ColumnReader {
  private readonly data: InputStream
  private readonly lengths: IntegerRunDecoder

  constructor(stripe: Stripe, columnId: number, type: DataType) {
    super(stripe, columnId, type)
    this.data = stripe.openStream(columnId, StreamKind.Data)
    this.lengths = stripe.openIntegers(columnId, StreamKind.Length, 'unsigned')
  }

  protected readValues(_target: number, valueCount: number): Promise<void> {
    return readStrings(this.lengths, this.data, valueCount, this.builder)
  }
}

/** Its batches hold indices into the stripe's dictionary. */
class DictionaryReader extends ColumnReader {
  private readonly indices: IntegerRunDecoder
  private dictionary: Column | null = null

  constructor(
    private readonly stripe: Stripe,
    private readonly columnId: number,
    type: DataType,
  ) {
    super(stripe, columnId, type, INT32)
    this.indices = stripe.openIntegers(columnId, StreamKind.Data, 'unsigned')
  }

  /** Counts the entries as materialized, since the batch's consumer may do that. */
  override estimateBytes(): number {
    const { dictionary, builder } = this
    const averageLength = dictionary?.length ? dictionary.offsets[dictionary.length] / dictionary.length : 0
    return builder.length * (4 + averageLength)
  }

  override finish(): Column {
    const column = super.finish()
    if (this.dictionary?.length) column.dictionary = this.dictionary
    else column.offsets = new Int32Array(column.length + 1)
    return column
  }

  protected async readValues(target: number, valueCount: number): Promise<void> {
    this.dictionary ??= await this.readDictionary()
    const indices = await this.indices.read(valueCount)
    if (!this.kernels.narrowOrcIntegers(indices, valueCount, 0, this.dictionary.length - 1, target))
      throw createCorruptDataError(`an index is outside its dictionary of ${this.dictionary.length} entries`)
  }

  private async readDictionary(): Promise<Column> {
    const { stripe, columnId } = this
    const { dictionarySize } = stripe.getEncoding(columnId)
    const lengths = stripe.openIntegers(columnId, StreamKind.Length, 'unsigned')
    const data = stripe.openStream(columnId, StreamKind.DictionaryData)
    const entries = new ColumnBuilder(this.type, stripe.pool)
    while (entries.length < dictionarySize) {
      const count = Math.min(MAX_READ_COUNT, dictionarySize - entries.length)
      entries.reserve(count)
      await readStrings(lengths, data, count, entries)
      entries.length += count
      if (entries.length > entries.data.length + MAX_READ_COUNT)
        throw createCorruptDataError('a dictionary has more entries than bytes')
    }
    return entries.finish()
  }
}

/** Decimals of more digits than ORC has, which Marquetry stores as text and never with a dictionary. */
export class DecimalTextReader extends DirectReader {
  constructor(
    stripe: Stripe,
    columnId: number,
    private readonly decimalType: DataType,
  ) {
    super(stripe, columnId, STRING)
  }

  override finish(): Column {
    return parseStringColumn(super.finish(), this.decimalType, {
      onReject: () => {
        throw createRangeError(this.decimalType)
      },
    })
  }
}

/** Stores `count` values after the builder's rows, and leaves its length as it is. */
async function readStrings(
  lengthDecoder: IntegerRunDecoder,
  data: InputStream,
  count: number,
  builder: ColumnBuilder,
): Promise<void> {
  const { type, offsets, length: startRow } = builder
  const { kernels } = data.pool
  const lengths = await lengthDecoder.read(count)
  const byteCount = appendOffsets(kernels, lengths, count, builder)
  const width = type.kind === 'uuid' ? UUID_BYTES : type.kind === 'binary' ? type.width : undefined
  // Only the range check matters, so the lengths are narrowed in place.
  if (width !== undefined && !kernels.narrowOrcIntegers(lengths, count, width, width, lengths))
    throw createRangeError(type)
  await data.copyTo(builder.data, byteCount)
  if (
    type.kind !== 'uuid' &&
    type.kind !== 'binary' &&
    !areUtf8(builder.data.bytes, offsets, startRow, startRow + count)
  )
    throw new MarquetryError(
      'data',
      'a string is not valid UTF-8: the file is corrupt, or its writer stored other bytes',
    )
}
