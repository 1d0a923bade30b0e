// Compiles column mappings to the instructions that the kernels interpret.
import type { Field } from '../../columnar/types.js'
import type { Allocator } from '../../kernels/allocator.js'
import * as program from '../../kernels/assembly/avro/program.js'
import { NO_TAG, Opcode, UNTAGGED } from '../../kernels/assembly/avro/program.js'
import { type ColumnMapping, isJsonRecord, NO_BRANCH } from './type-mapping.js'

export const OPCODES = {
  null: Opcode.Null,
  boolean: Opcode.Boolean,
  int: Opcode.Int,
  long: Opcode.Long,
  float: Opcode.Float,
  double: Opcode.Double,
  bytes: Opcode.Bytes,
  string: Opcode.Bytes,
  fixed: Opcode.Fixed,
  enum: Opcode.Enum,
  array: Opcode.Array,
  map: Opcode.Array,
  record: Opcode.Record,
  union: Opcode.Union,
} as const

/** A structure in linear memory, whose unsigned 32-bit fields are named by their byte offsets. */
export class KernelStruct {
  readonly address: number

  constructor(private readonly words: Int32Array) {
    this.address = words.byteOffset
  }

  get(fieldOffset: number): number {
    return this.words[fieldOffset >> 2] >>> 0
  }

  set(fieldOffset: number, value: number): void {
    this.words[fieldOffset >> 2] = value
  }
}

/** The constructor sets the fields that decoding and encoding share. */
export class Instruction extends KernelStruct {
  readonly opcode: Opcode
  readonly isTagged: boolean
  readonly children: Instruction[]
  /** The number of instructions in the subtree. */
  readonly length: number

  /** `words` starts at this instruction, and has capacity for its subtree. */
  constructor(
    readonly mapping: ColumnMapping,
    words: Int32Array,
  ) {
    super(words)
    const { type, nullBranch, valueBranch } = mapping
    let length = 1
    this.children = mapping.children.map((childMapping) => {
      const child = new Instruction(childMapping, words.subarray((length * program.INSTRUCTION_BYTES) >> 2))
      length += child.length
      return child
    })
    this.length = length
    this.opcode = getOpcode(mapping)
    this.isTagged = this.opcode !== Opcode.Union && (nullBranch !== NO_BRANCH || valueBranch !== NO_BRANCH)
    this.set(program.OPCODE, this.opcode)
    this.set(program.VALUE_TAG, this.isTagged ? getTag(valueBranch) : UNTAGGED)
    this.set(program.NULL_TAG, getTag(nullBranch))
    this.set(program.SUBTREE_END, this.address + length * program.INSTRUCTION_BYTES)
    this.set(program.SIZE, type.kind === 'enum' ? type.symbols.length : type.kind === 'fixed' ? type.size : 0)
  }
}

/** Returns the instruction of `root`, which those of its descendants follow. */
export function compileProgram(root: ColumnMapping, allocator: Allocator): Instruction {
  return new Instruction(root, allocator.ints((countColumns(root) * program.INSTRUCTION_BYTES) >> 2).fill(0))
}

export function createState(allocator: Allocator): KernelStruct {
  return new KernelStruct(allocator.ints(program.STATE_BYTES >> 2).fill(0))
}

/** The record whose fields are the top-level columns. */
export function createRowMapping(children: ColumnMapping[], fields: Field[]): ColumnMapping {
  return {
    field: { name: '', type: { kind: 'struct', fields }, nullable: false },
    type: { kind: 'record', name: '', fields: [] },
    nullBranch: NO_BRANCH,
    valueBranch: NO_BRANCH,
    children,
  }
}

function countColumns({ children }: ColumnMapping): number {
  return children.reduce((count, child) => count + countColumns(child), 1)
}

function getTag(branch: number): number {
  return branch === NO_BRANCH ? NO_TAG : 2 * branch
}

function getOpcode(mapping: ColumnMapping): Opcode {
  const { kind } = mapping.field.type
  const opcode = OPCODES[mapping.type.kind]
  if (kind === 'decimal') return Opcode.Decimal
  // A time in milliseconds is an Avro int, which has the encoding of a long, and its column has 64 bits.
  if (kind === 'time') return Opcode.Long
  if (opcode === Opcode.Fixed && kind === 'int') return Opcode.Uint32
  return kind === 'json' && isJsonRecord(mapping) ? Opcode.JsonRecord : opcode
}
