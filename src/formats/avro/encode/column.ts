// Binds an instruction to a column of the current batch.
import { ColumnBuilder } from '../../../columnar/builder.js'
import { castColumn } from '../../../columnar/cast.js'
import { type Column, Layout, NO_BYTES } from '../../../columnar/column.js'
import { takeRows } from '../../../columnar/take.js'
import { INT32, quoteName, STRING } from '../../../columnar/types.js'
import { MAX_NESTING } from '../../../job/limits.js'
import type { Allocator } from '../../../kernels/allocator.js'
import * as program from '../../../kernels/assembly/avro/program.js'
import { Opcode, Status } from '../../../kernels/assembly/avro/program.js'
import { copyArrayBytes } from '../../../kernels/copy.js'
import type { Scratch } from '../../../kernels/scratch.js'
import type { AvroRecord } from '../declaration.js'
import { compileProgram, type Instruction } from '../program.js'
import { getFieldWithDefaults } from '../schema.js'
import { type ColumnMapping, mapRecord, NO_BRANCH } from '../type-mapping.js'
import { encodeDefault } from './defaults.js'

const MAX_LISTED_SYMBOLS = 10

/** What the encoders of one program share. */
export interface EncoderContext {
  readonly allocator: Allocator
  /** Each encoder, by the address of its instruction. */
  readonly encoders: Map<number, ColumnEncoder>
}

export class ColumnEncoder {
  private readonly children: ColumnEncoder[]
  private column!: Column
  /** For a JSON record: why the JSON of some rows does not match its fields. */
  private readonly castErrors = new Map<number, string>()

  /** `path` is empty for the root. */
  constructor(
    private readonly context: EncoderContext,
    readonly instruction: Instruction,
    readonly path = '',
    private readonly depth = -1,
  ) {
    const { mapping } = instruction
    this.children = instruction.children.map((child) => {
      const name = quoteName(child.mapping.field.name)
      return new ColumnEncoder(context, child, path === '' ? name : `${path}.${name}`, depth + 1)
    })
    const nullBytes = encodeNull(mapping)
    instruction.set(program.NULL_LENGTH, nullBytes?.length ?? -1)
    if (nullBytes !== undefined) instruction.set(program.NULL_BYTES, copyArray(nullBytes, context.allocator))
    if (mapping.type.kind === 'enum') this.storeSymbols(mapping.type.symbols)
    context.encoders.set(instruction.address, this)
  }

  /** The addresses are valid while `scratch` is. */
  bind(source: Column, scratch: Scratch): void {
    const { instruction } = this
    const isUuidText = instruction.opcode === Opcode.Bytes && source.type.kind === 'uuid'
    const column = isUuidText ? castColumn(source, STRING, () => {}) : source
    const { layout, length, words, dictionary } = column
    this.column = column
    instruction.set(program.VALIDITY, scratch.stage(column.valid, length))
    if (layout === Layout.Bools) instruction.set(program.VALUES, scratch.stage(column.bytes, length))
    else if (layout === Layout.Floats) instruction.set(program.VALUES, scratch.stage(column.floats, length))
    else if (layout === Layout.Lists)
      instruction.set(program.VALUES, scratch.stage(column.offsets, length && length + 1))
    else if (layout === Layout.Ints) {
      instruction.set(program.VALUES, scratch.stage(column.ints, length * words))
      instruction.set(program.WIDTH, 4 * words)
      // The only other type that is written as a decimal is uint64.
      instruction.set(program.IS_SIGNED, Number(column.type.kind === 'decimal'))
      if (instruction.opcode === Opcode.Long)
        instruction.set(program.OPCODE, words === 1 ? Opcode.UnsignedLong : Opcode.Long)
    } else if (instruction.opcode === Opcode.JsonRecord) instruction.set(program.RECORD_PROGRAM, 0)
    else if (layout === Layout.Bytes && length > 0) {
      const values = dictionary ?? column
      instruction.set(program.INDICES, dictionary === null ? 0 : scratch.stage(column.ints, length))
      instruction.set(program.VALUES, scratch.stage(values.offsets, values.length && values.length + 1))
      instruction.set(program.DATA, scratch.stage(values.bytes, values.offsets[values.length] ?? 0))
    }
    for (const [index, child] of this.children.entries()) child.bind(column.children[index], scratch)
  }

  /**
   * Parses one more level of a JSON record's column, when a row first needs it, and adds its encoders to `encoders`.
   * Returns false past the nesting limit.
   */
  bindRecord(scratch: Scratch, encoders: Map<number, ColumnEncoder>): boolean {
    const { column, instruction, castErrors } = this
    if (this.depth > 2 * MAX_NESTING) return false
    const type = instruction.mapping.type as AvroRecord
    const record = new ColumnEncoder(
      { allocator: scratch, encoders },
      compileProgram(mapRecord(type), scratch),
      this.path,
      this.depth,
    )
    const rows = Int32Array.from({ length: column.length }, (_, row) => row).filter((row) => !column.isNull(row))
    const recordRows = scratch.ints(column.length)
    for (const [index, row] of rows.entries()) recordRows[row] = index
    castErrors.clear()
    const recordType = getFieldWithDefaults(record.instruction.mapping).type
    const records = castColumn(takeRows(column, rows), recordType, (index, reason) => {
      recordRows[rows[index]] = -1
      castErrors.set(rows[index], reason)
    })
    record.bind(records, scratch)
    instruction.set(program.VALUES, recordRows.byteOffset)
    instruction.set(program.RECORD_PROGRAM, record.instruction.address)
    return true
  }

  /** Why the kernel stopped at this row of the column. */
  describeError(status: Status, row: number): string {
    const { type } = this.instruction.mapping
    switch (status) {
      case Status.NeedsProgram:
        return `values are nested more than ${MAX_NESTING} deep`
      case Status.InvalidRecord:
        return this.castErrors.get(row) as string
      case Status.InvalidSymbol: {
        const symbols = type.kind === 'enum' ? type.symbols : []
        const list =
          symbols.slice(0, MAX_LISTED_SYMBOLS).join(', ') + (symbols.length > MAX_LISTED_SYMBOLS ? ', …' : '')
        return `${JSON.stringify(this.column.getString(row).slice(0, 80))} is not a symbol of the Avro enum (${list})`
      }
      case Status.DecimalOverflow:
        return `the decimal does not fit the ${this.instruction.get(program.SIZE)} bytes that the Avro schema gives it`
      case Status.AmbiguousBranch:
        return 'two branches of an Avro union have a value'
      case Status.UnexpectedNull:
        return 'there is a null where the Avro schema requires a value'
      default:
        return 'there is a value where the Avro schema allows only null'
    }
  }

  private storeSymbols(symbols: string[]): void {
    const { instruction } = this
    const { allocator } = this.context
    const encoded = symbols.map((symbol) => Buffer.from(symbol))
    const order = Int32Array.from(symbols.keys()).sort((a, b) => Buffer.compare(encoded[a], encoded[b]))
    const sorted = new ColumnBuilder(STRING, allocator)
    for (const index of order) sorted.appendBytes(encoded[index])
    instruction.set(program.SYMBOL_OFFSETS, sorted.offsets.byteOffset)
    instruction.set(program.SYMBOL_DATA, sorted.data.bytes.byteOffset)
    instruction.set(program.SYMBOL_INDICES, copyArray(order, allocator))
  }
}

function copyArray(array: ArrayBufferView, allocator: Allocator): number {
  const copy = allocator.bytes(array.byteLength)
  copyArrayBytes(array, copy)
  return copy.byteOffset
}

/** The bytes that encode a null: the union's branch index, or else the field's default. */
function encodeNull({ type, nullBranch, valueBranch, default: defaultValue }: ColumnMapping): Uint8Array | undefined {
  if (nullBranch !== NO_BRANCH) return encodeDefault({ kind: 'int', leaf: INT32 }, nullBranch)
  if (type.kind === 'null') return NO_BYTES
  if (defaultValue === undefined) return undefined
  return encodeDefault(valueBranch === NO_BRANCH ? type : { kind: 'union', branches: [type] }, defaultValue)
}
