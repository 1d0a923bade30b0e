import { ColumnBuilder } from '../../../columnar/builder.js'
import { castColumn } from '../../../columnar/cast.js'
import type { Column } from '../../../columnar/column.js'
import { JSON_TYPE } from '../../../columnar/types.js'
import { MarquetryError } from '../../../job/error.js'
import { MAX_NESTING } from '../../../job/limits.js'
import { HEIGHT, LAST_TOP_ROW, PREVIOUS_ROW_COUNT, ROW_COUNT } from '../../../kernels/assembly/avro/program.js'
import { type AvroRecord, createNestingError } from '../declaration.js'
import { compileProgram } from '../program.js'
import { mapRecord } from '../type-mapping.js'
import { ColumnDecoder, type DecoderContext } from './column.js'

const NO_ROW = -1

/**
 * The records at one depth of recursion. All of one type are decoded into the same columns, and formatted as JSON a
 * batch at a time.
 */
export class RecursionLevel {
  private readonly decoders = new Map<AvroRecord, ColumnDecoder>()
  private readonly jsonColumns = new Map<AvroRecord, Column>()
  private next: RecursionLevel | undefined

  constructor(
    private readonly context: DecoderContext,
    readonly isProjected: boolean,
    private readonly depth = 0,
  ) {}

  getDecoder(type: AvroRecord): ColumnDecoder {
    let decoder = this.decoders.get(type)
    if (decoder === undefined) {
      if (this.depth >= MAX_NESTING) throw createNestingError()
      this.next ??= new RecursionLevel(this.context, this.isProjected, this.depth + 1)
      const mapping = mapRecord(type)
      decoder = new ColumnDecoder(this.context, compileProgram(mapping, this.context.pool), mapping.field, this.next)
      decoder.instruction.set(HEIGHT, decoder.height)
      decoder.instruction.set(LAST_TOP_ROW, NO_ROW)
      this.decoders.set(type, decoder)
    }
    return decoder
  }

  /** The JSON of the records whose indices the column holds. */
  takeJson(type: AvroRecord, indices: Column): Column {
    const builder = new ColumnBuilder(JSON_TYPE)
    for (let row = 0; row < indices.length; row++) {
      if (indices.isNull(row)) builder.appendNulls()
      else builder.appendRange(this.formatRecords(type), indices.ints[row], indices.ints[row] + 1)
    }
    return builder.finish()
  }

  /** Drops the records of a top-level row that is about to be decoded again, at this depth and below. */
  rollBack(topRow: number): void {
    for (const { instruction } of this.decoders.values()) {
      if (instruction.get(LAST_TOP_ROW) === topRow) instruction.set(ROW_COUNT, instruction.get(PREVIOUS_ROW_COUNT))
    }
    this.next?.rollBack(topRow)
  }

  reset(): void {
    this.jsonColumns.clear()
    for (const decoder of this.decoders.values()) {
      decoder.reset()
      decoder.instruction.set(ROW_COUNT, 0)
      decoder.instruction.set(LAST_TOP_ROW, NO_ROW)
    }
    this.next?.reset()
  }

  private formatRecords(type: AvroRecord): Column {
    let json = this.jsonColumns.get(type)
    if (json === undefined) {
      const decoder = this.getDecoder(type)
      json = castColumn(decoder.finish(decoder.instruction.get(ROW_COUNT)), JSON_TYPE, (_, reason) => {
        throw new MarquetryError('unsupported', reason, { column: type.name })
      })
      this.jsonColumns.set(type, json)
    }
    return json
  }
}
