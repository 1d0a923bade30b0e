// Dremel's record assembly, a column at a time: the levels of a container's first leaf give its nulls and offsets.
import { ensureCapacity } from '../../../columnar/arrays.js'
import { Column, NO_BYTES, NO_INTS } from '../../../columnar/column.js'
import { type DataType, getChildFields } from '../../../columnar/types.js'
import type { MemoryPool } from '../../../kernels/memory-pool.js'
import { createCorruptDataError } from '../../encodings/varint.js'
import type { ColumnChunkDecoder } from './column-chunk.js'
import type { Node } from './schema.js'

/** Builds the columns of one node of the schema, in buffers that it reuses. */
export class RecordAssembler {
  private readonly children: RecordAssembler[]
  private valid: Uint8Array = NO_BYTES
  private offsets: Int32Array = NO_INTS

  constructor(
    private readonly node: Node,
    private readonly type: DataType,
    private readonly pool: MemoryPool,
  ) {
    this.children = node.children.map(
      (child, index) => new RecordAssembler(child, getChildFields(type)[index].type, pool),
    )
  }

  /** Both are indexed by the leaf's position in the file. */
  buildColumn(leaves: readonly Column[], decoders: ReadonlyMap<number, ColumnChunkDecoder>): Column {
    const { node } = this
    if (this.children.length === 0) return leaves[node.leaf]
    const column = new Column(this.type, 0)
    column.children = this.children.map((child) => child.buildColumn(leaves, decoders))
    const isStruct = column.type.kind === 'struct'
    // A null struct makes its fields null.
    if (isStruct && column.children[0].valid === null) column.length = column.children[0].length
    else this.applyLevels(column, decoders.get(node.leaf) as ColumnChunkDecoder)
    const childLength = isStruct ? column.length : column.offsets[column.length]
    if (column.children.some((child) => child.length !== childLength))
      throw createCorruptDataError('the columns of a nested value disagree on its structure')
    return column
  }

  private applyLevels(column: Column, decoder: ColumnChunkDecoder): void {
    const { node, pool } = this
    const { levelCount } = decoder
    this.valid = ensureCapacity(this.valid, levelCount + 1, 0, pool)
    this.offsets = ensureCapacity(this.offsets, levelCount + 1, 0, pool)
    column.offsets = this.offsets
    column.length = pool.kernels.assembleContainer(
      decoder.getDefinitionLevels().byteOffset,
      decoder.leaf.repetition > 0 ? decoder.repetitionLevels.byteOffset : 0,
      levelCount,
      node.definition,
      node.slot,
      node.repetition,
      this.valid.byteOffset,
      this.offsets.byteOffset,
    )
    column.valid = pool.kernels.countFlags(this.valid.byteOffset, column.length) < column.length ? this.valid : null
  }
}
