import type { Column } from '../../../columnar/column.js'
import { BINARY, type DataType } from '../../../columnar/types.js'
import { MarquetryError } from '../../../job/error.js'
import { createCorruptDataError } from '../../encodings/varint.js'
import { StreamKind } from '../messages.js'
import { appendOffsets, ColumnReader, checkByteLimit, MAX_READ_COUNT } from './column.js'
import { ByteRunDecoder, type IntegerRunDecoder } from './run-length.js'
import type { Stripe } from './stripe.js'

/** Children have their own builders, so a container's builder needs none. */
const EMPTY_STRUCT: DataType = { kind: 'struct', fields: [] }

export class StructReader extends ColumnReader {
  constructor(stripe: Stripe, columnId: number, type: DataType, children: ColumnReader[]) {
    super(stripe, columnId, type, EMPTY_STRUCT, children)
  }

  protected async readValues(_target: number, valueCount: number, rowCount: number): Promise<void> {
    const validity = this.getValidityAddress()
    for (let index = 0; index < this.children.length; index++)
      await this.readChild(index, rowCount, valueCount, validity)
  }

  protected readChild(index: number, rowCount: number, storedCount: number, validity: number): Promise<void> {
    return this.children[index].read(rowCount, storedCount, validity)
  }
}

/** A struct in which only the field that the tag selects may have a value. */
export class UnionReader extends StructReader {
  private readonly tags: ByteRunDecoder
  private readonly branchFlags: Uint8Array

  constructor(stripe: Stripe, columnId: number, type: DataType, children: ColumnReader[]) {
    super(stripe, columnId, type, children)
    this.tags = new ByteRunDecoder(stripe.openStream(columnId, StreamKind.Data))
    this.branchFlags = stripe.pool.bytes(MAX_READ_COUNT)
  }

  protected override async readValues(_target: number, valueCount: number, rowCount: number): Promise<void> {
    const tags = await this.tags.read(valueCount)
    const flags = this.branchFlags.byteOffset
    let taggedCount = 0
    for (const [tag, child] of this.children.entries()) {
      const storedCount = this.kernels.flagOrcBranch(tags, this.getValidityAddress(), rowCount, tag, flags)
      await child.read(rowCount, storedCount, flags)
      taggedCount += storedCount
    }
    if (taggedCount < valueCount) throw createCorruptDataError('a tag selects no branch of its union')
  }
}

/** Lists and maps. */
export class ListReader extends ColumnReader {
  private readonly lengths: IntegerRunDecoder

  constructor(stripe: Stripe, columnId: number, type: DataType, children: ColumnReader[]) {
    super(stripe, columnId, type, BINARY, children)
    this.lengths = stripe.openIntegers(columnId, StreamKind.Length, 'unsigned')
  }

  override finish(): Column {
    const column = super.finish()
    if (this.type.kind === 'map' && column.children[0].valid !== null) {
      throw new MarquetryError('unsupported', 'a map has a null key: leave the column out with --select')
    }
    return column
  }

  protected async readValues(_target: number, valueCount: number): Promise<void> {
    const itemCount = appendOffsets(this.kernels, await this.lengths.read(valueCount), valueCount, this.builder)
    for (let remaining = itemCount; remaining > 0; remaining -= MAX_READ_COUNT) {
      for (const child of this.children) await child.read(Math.min(remaining, MAX_READ_COUNT))
      checkByteLimit(this.estimateBytes())
    }
  }
}
