// Decodes the rows of data blocks into batches.
import type { Batch } from '../../../columnar/batch.js'
import { ByteSink } from '../../../columnar/byte-sink.js'
import type { Field } from '../../../columnar/types.js'
import { MarquetryError } from '../../../job/error.js'
import { MAX_NESTING } from '../../../job/limits.js'
import { PADDING_BYTES } from '../../../kernels/allocator.js'
import * as program from '../../../kernels/assembly/avro/program.js'
import { Status } from '../../../kernels/assembly/avro/program.js'
import { MemoryPool } from '../../../kernels/memory-pool.js'
import { createCorruptDataError } from '../../encodings/varint.js'
import { type AvroRecord, createNestingError } from '../declaration.js'
import { compileProgram, createRowMapping, createState } from '../program.js'
import type { ColumnMapping } from '../type-mapping.js'
import { ColumnDecoder, type DecoderContext } from './column.js'
import { RecursionLevel } from './recursion.js'

const BATCH_BYTES = 2 ** 20
const BATCH_VALUES = 2 ** 20
/** Each chunk of the kernel's arena has this much more than was requested. The surplus doubles up to the maximum. */
const ARENA_SURPLUS_BYTES = { min: 2 ** 18, max: 2 ** 26 }

export class BlockDecoder {
  private readonly pool = new MemoryPool()
  private readonly state = createState(this.pool)
  private readonly block = new ByteSink(1, this.pool)
  private readonly context: DecoderContext = { pool: this.pool, decoders: new Map(), buffer: this.block.bytes.buffer }
  private readonly levels = [new RecursionLevel(this.context, false), new RecursionLevel(this.context, true)]
  private readonly root: ColumnDecoder
  private readonly maxRowCount: number
  private arenaSurplusBytes = ARENA_SURPLUS_BYTES.min
  private remainingRowCount = 0
  private batchBytes = 0
  private needsReset = false

  constructor(
    mappings: ColumnMapping[],
    fields: Field[],
    private readonly projection: readonly number[],
  ) {
    const projected = new Set(projection)
    const mapping = createRowMapping(mappings, fields)
    const instruction = compileProgram(mapping, this.pool)
    const getLevel = (index: number) => this.levels[Number(projected.has(index))]
    this.root = new ColumnDecoder(this.context, instruction, mapping.field, this.levels[1], getLevel)
    const columnCount = projection.reduce((count, index) => count + instruction.children[index].length, 0)
    this.maxRowCount = Math.ceil(BATCH_VALUES / (columnCount + 8))
  }

  /** The number of rows in the current batch. */
  get rowCount(): number {
    return this.state.get(program.NEXT_ROW)
  }

  startBlock(bytes: Uint8Array, rowCount: number): void {
    const { block, state } = this
    block.length = 0
    block.append(bytes)
    // Zeros end a truncated varint, so that its error does not depend on uninitialized padding.
    this.pool.kernels.fillMemory(block.bytes.byteOffset + block.length, 0, PADDING_BYTES)
    state.set(program.POSITION, block.bytes.byteOffset)
    state.set(program.LIMIT, block.bytes.byteOffset + block.length)
    state.set(program.EMPTY_VALUE_TOTAL, 0)
    this.handleStatus(this.pool.kernels.checkAvroRowCount(state.address, this.root.instruction.address, rowCount))
    this.remainingRowCount = rowCount
  }

  /** Decodes rows until the block ends or the batch is full. Returns whether the batch is full. */
  fillBatch(): boolean {
    const { state, root } = this
    if (this.needsReset) for (const target of [root, ...this.levels]) target.reset()
    this.needsReset = false
    while (this.remainingRowCount > 0) {
      const [startRow, startBytes] = [this.rowCount, this.getConsumedBytes()]
      const endRow = Math.min(startRow + this.remainingRowCount, this.maxRowCount)
      const target = state.get(program.POSITION) + BATCH_BYTES - this.batchBytes
      const status = this.pool.kernels.decodeAvroRows(
        state.address,
        root.instruction.address,
        endRow,
        target,
        2 * MAX_NESTING,
      )
      this.handleStatus(status)
      this.remainingRowCount -= this.rowCount - startRow
      this.batchBytes += this.getConsumedBytes() - startBytes
      if (this.rowCount === this.maxRowCount || this.batchBytes >= BATCH_BYTES) return true
    }
    if (state.get(program.POSITION) !== state.get(program.LIMIT))
      throw createCorruptDataError("a block's rows do not end where it does")
    return false
  }

  /** The batch is valid until the next `fillBatch`. */
  takeBatch(): Batch {
    const length = this.rowCount
    this.state.set(program.NEXT_ROW, 0)
    this.batchBytes = 0
    this.needsReset = true
    return { length, columns: this.projection.map((index) => this.root.children[index].finish(length)) }
  }

  close(): void {
    this.pool.release()
  }

  /** Only differences are meaningful. A value that takes no bytes counts as one, so that it fills the batch too. */
  private getConsumedBytes(): number {
    return this.state.get(program.POSITION) + this.state.get(program.EMPTY_VALUE_TOTAL)
  }

  private handleStatus(status: Status): void {
    if (status === Status.Ok) return
    for (const level of this.levels) level.rollBack(this.rowCount)
    if (status === Status.NeedsMemory) {
      this.extendArena(this.state.get(program.REQUIRED_BYTES))
      return
    }
    const decoder = this.context.decoders.get(this.state.get(program.STOP_INSTRUCTION)) as ColumnDecoder
    if (status !== Status.NeedsProgram) throw createDecodeError(status, decoder)
    const record = decoder.level.getDecoder(decoder.instruction.mapping.type as AvroRecord)
    decoder.instruction.set(program.RECORD_PROGRAM, record.instruction.address)
  }

  private extendArena(requiredBytes: number): void {
    const chunk = this.pool.bytes(requiredBytes + this.arenaSurplusBytes)
    this.arenaSurplusBytes = Math.min(2 * this.arenaSurplusBytes, ARENA_SURPLUS_BYTES.max)
    this.context.buffer = chunk.buffer
    this.state.set(program.ARENA_POSITION, chunk.byteOffset)
    this.state.set(program.ARENA_LIMIT, chunk.byteOffset + chunk.length)
  }
}

function createDecodeError(status: Status, decoder: ColumnDecoder): MarquetryError {
  const location = { column: decoder.field.name }
  switch (status) {
    case Status.TooManyItems:
      return createCorruptDataError('a block declares more values than it has bytes')
    case Status.TooManyEmptyValues:
      return new MarquetryError(
        'limit',
        `an Avro block has more than ${program.MAX_EMPTY_VALUES} values that take no bytes`,
      )
    case Status.TooDeep:
      return createNestingError()
    case Status.InvalidBranch:
      return createCorruptDataError('a branch index is outside its union').at(location)
    case Status.InvalidBoolean:
      return createCorruptDataError('a boolean is neither 0 nor 1').at(location)
    case Status.InvalidSymbol:
      return createCorruptDataError('a symbol index is outside its enum').at(location)
    case Status.IntOverflow:
      return decoder.createValueError('of type int has more than 32 bits')
    case Status.LongOverflow:
      return decoder.createValueError('has more than 64 bits')
    case Status.DecimalOverflow:
      return decoder.createValueError('is too large for its decimal type')
    default:
      return createCorruptDataError('a value extends past the end of its block').at(location)
  }
}
