// Prepares an instruction for decoding, and turns the arrays that the kernel filled into a validated column.
import { ColumnBuilder } from '../../../columnar/builder.js'
import { castColumn } from '../../../columnar/cast.js'
import { createColumnView } from '../../../columnar/cast-column.js'
import { Column, getLayout, getWordCount, Layout } from '../../../columnar/column.js'
import { type DataType, type Field, formatType, getChildFields, INT32, STRING, UUID } from '../../../columnar/types.js'
import { MarquetryError } from '../../../job/error.js'
import * as program from '../../../kernels/assembly/avro/program.js'
import { Opcode } from '../../../kernels/assembly/avro/program.js'
import type { MemoryPool } from '../../../kernels/memory-pool.js'
import { exceedsPrecision } from '../../encodings/precision.js'
import { areUtf8 } from '../../encodings/text.js'
import type { AvroRecord } from '../declaration.js'
import { type Instruction, OPCODES } from '../program.js'

const PRIMITIVE_BYTES: Record<string, number | undefined> = { boolean: 1, float: 4, double: 8 }

/** What the decoders of one file's columns share. */
export interface DecoderContext {
  readonly pool: MemoryPool
  /** Each decoder, by the address of its instruction. */
  readonly decoders: Map<number, ColumnDecoder>
  /** A buffer of the pool that includes every array of the kernel's. */
  buffer: ArrayBufferLike
}

export class ColumnDecoder {
  readonly children: ColumnDecoder[]
  /** The levels of nesting under this column. */
  readonly height: number
  /** Whether a value takes no bytes, so that the block's size does not bound a count of them. */
  private readonly isEmpty: boolean
  private readonly physicalType: DataType
  private readonly dictionary: Column | null

  /** `field` has the type to return, which may be one that Avro lacks. `getChildLevel` is for a top-level projection. */
  constructor(
    private readonly context: DecoderContext,
    readonly instruction: Instruction,
    readonly field: Field,
    readonly level: RecordLevel,
    getChildLevel = (_index: number) => level,
  ) {
    const { mapping, opcode } = instruction
    const { type } = mapping
    const fields = getChildFields(field.type)
    this.children = instruction.children.map(
      (child, i) => new ColumnDecoder(context, child, fields[i], getChildLevel(i)),
    )
    this.height = this.children.reduce((height, child) => Math.max(height, child.height + 1), 0)
    this.physicalType = getPhysicalType(instruction)
    this.dictionary = type.kind === 'enum' && level.isProjected ? createDictionary(type.symbols, context.pool) : null
    const hasEmptyChildren = this.children.every((child) => child.isEmpty)
    // A record within itself has fields but no children, and can end only with a byte.
    const isEmptyRecord = type.kind === 'record' && type.fields.length === this.children.length && hasEmptyChildren
    const isEmptyLeaf = opcode === Opcode.Null || (type.kind === 'fixed' && type.size === 0)
    this.isEmpty = !instruction.isTagged && (isEmptyRecord || isEmptyLeaf)
    instruction.set(program.EMPTY_VALUE_COUNT, hasEmptyChildren ? Math.max(instruction.length - 1, 1) : 0)
    instruction.set(program.IS_PROJECTED, Number(level.isProjected))
    instruction.set(program.WIDTH, getRowWidth(this.physicalType))
    if (!level.isProjected) skipValues(instruction)
    context.decoders.set(instruction.address, this)
  }

  /** The first `rowCount` rows, valid until `reset`. */
  finish(rowCount: number): Column {
    const { field, instruction } = this
    const column = this.viewColumn(rowCount)
    const childRowCount = instruction.opcode === Opcode.Array ? column.offsets[rowCount] : rowCount
    column.children = this.children.map((child) => child.finish(childRowCount))
    if (instruction.opcode === Opcode.JsonRecord)
      return this.level.takeJson(instruction.mapping.type as AvroRecord, column)
    if (this.dictionary !== null)
      return Object.assign(createColumnView(column, field.type), { dictionary: this.dictionary })
    if (column.type.kind === 'string' && !areUtf8(column.bytes, column.offsets, 0, column.length))
      throw this.createValueError('is not valid UTF-8')
    if (column.type.kind === 'decimal' && exceedsPrecision(column, column.type.precision))
      throw this.createValueError(`has more digits than ${formatType(column.type)} allows`)
    if (field.type.kind !== 'int' && field.type.kind !== 'uuid') return createColumnView(column, field.type)
    return castColumn(column, field.type, (_, reason) => {
      throw new MarquetryError('data', reason, { column: field.name })
    })
  }

  /** Makes every row of the descendants valid again. `rowCapacity` is that of their owner. */
  reset(rowCapacity = this.instruction.get(program.ROW_CAPACITY)): void {
    for (const child of this.children) {
      const { instruction } = child
      if (instruction.get(program.HAS_NULLS) !== 0)
        this.context.pool.kernels.fillMemory(instruction.get(program.VALIDITY), 1, rowCapacity)
      instruction.set(program.HAS_NULLS, 0)
      child.reset(instruction.opcode === Opcode.Array ? undefined : rowCapacity)
    }
  }

  createValueError(reason: string): MarquetryError {
    return new MarquetryError('data', `an Avro value ${reason}`, { column: this.field.name })
  }

  private viewColumn(rowCount: number): Column {
    const { instruction } = this
    const { buffer } = this.context
    const column = new Column(this.physicalType, rowCount)
    const { layout } = column
    const hasOffsets = layout === Layout.Bytes || layout === Layout.Lists
    if (rowCount === 0) return Object.assign(column, hasOffsets && { offsets: new Int32Array(1) })
    const values = instruction.get(program.VALUES)
    if (instruction.get(program.HAS_NULLS) !== 0)
      column.valid = new Uint8Array(buffer, instruction.get(program.VALIDITY), rowCount)
    if (hasOffsets) column.offsets = new Int32Array(buffer, values, rowCount + 1)
    if (layout === Layout.Bools) column.bytes = new Uint8Array(buffer, values, rowCount)
    else if (layout === Layout.Ints) column.ints = new Int32Array(buffer, values, rowCount * column.words)
    else if (layout === Layout.Floats) column.floats = new Float64Array(buffer, values, rowCount)
    else if (layout === Layout.Bytes && instruction.get(program.DATA) !== 0)
      column.bytes = new Uint8Array(buffer, instruction.get(program.DATA), instruction.get(program.DATA_CAPACITY))
    return column
  }
}

/** The type of the arrays that the kernel fills. Enums and JSON records hold indices. */
function getPhysicalType({ opcode, mapping }: Instruction): DataType {
  if (opcode === Opcode.Enum || opcode === Opcode.JsonRecord) return INT32
  return opcode === Opcode.Bytes && mapping.field.type === UUID ? STRING : mapping.field.type
}

function getRowWidth(type: DataType): number {
  switch (getLayout(type)) {
    case Layout.Bools:
      return 1
    case Layout.Ints:
      return 4 * getWordCount(type)
    case Layout.Floats:
      return 8
    case Layout.Bytes:
    case Layout.Lists:
      return 4
    case Layout.Struct:
      return 0
  }
}

/** A container outside the projection is traversed as usual, and its leaves are skipped. */
function skipValues(instruction: Instruction): void {
  const { kind } = instruction.mapping.type
  const opcode = OPCODES[kind]
  if (opcode === Opcode.Int || opcode === Opcode.Long || opcode === Opcode.Enum)
    instruction.set(program.OPCODE, Opcode.SkipVarint)
  else if (opcode === Opcode.Bytes) instruction.set(program.OPCODE, Opcode.SkipBytes)
  else if (opcode === Opcode.Fixed || kind in PRIMITIVE_BYTES) {
    instruction.set(program.OPCODE, Opcode.SkipFixed)
    instruction.set(program.SIZE, PRIMITIVE_BYTES[kind] ?? instruction.get(program.SIZE))
  }
}

function createDictionary(symbols: string[], pool: MemoryPool): Column {
  const builder = new ColumnBuilder(STRING, pool)
  for (const symbol of symbols) builder.appendString(symbol)
  return builder.finish()
}

/** The recursion depth whose records a decoder's recursive fields refer to. */
export interface RecordLevel {
  readonly isProjected: boolean
  getDecoder(type: AvroRecord): ColumnDecoder
  takeJson(type: AvroRecord, indices: Column): Column
}
