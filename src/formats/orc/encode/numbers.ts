import type { Column } from '../../../columnar/column.js'
import type { Scratch } from '../../../kernels/scratch.js'
import { StreamKind } from '../messages.js'
import { ColumnWriter, type EncodedColumn, gatherFlags, isRange } from './column.js'
import { BooleanRunEncoder, ByteRunEncoder, IntegerRunEncoder } from './run-length.js'
import { OutputStream } from './stream.js'

export class BooleanWriter extends ColumnWriter {
  private readonly data = this.addStream(new BooleanRunEncoder(StreamKind.Data, this.pool))

  protected writeValues({ bytes }: Column, rows: Int32Array, scratch: Scratch): void {
    const flags = gatherFlags(bytes, rows, scratch)
    this.data.appendFlags(flags, rows.length)
    this.statistics.sum += scratch.kernels.countFlags(flags, rows.length)
  }

  protected override finishValues(): EncodedColumn {
    this.data.finish()
    return super.finishValues()
  }
}

export class ByteWriter extends ColumnWriter {
  private readonly data = this.addStream(new ByteRunEncoder(StreamKind.Data, this.pool))

  protected writeValues(column: Column, rows: Int32Array, scratch: Scratch): void {
    const target = this.data.appendValues(rows.length)
    scratch.kernels.gatherOrcBytes(column.ints.byteOffset, rows.byteOffset, rows.length, target)
    this.updateBounds(column, rows, scratch)
  }
}

/** Short, int, long and date columns. */
export class IntegerWriter extends ColumnWriter {
  private readonly data = this.addStream(new IntegerRunEncoder(StreamKind.Data, this.pool, 'signed'))

  protected writeValues(column: Column, rows: Int32Array, scratch: Scratch): void {
    const { kernels } = scratch
    const values = column.ints.byteOffset
    const target = this.data.appendValues(rows.length)
    const isSigned = this.type.kind !== 'int' || this.type.signed
    if (column.words === 1) kernels.gatherOrcIntegers(values, isSigned, rows.byteOffset, rows.length, target)
    else if (isRange(rows)) kernels.copyMemory(target, values + 8 * rows[0], 8 * rows.length)
    else kernels.gatherValues(values, 8, rows.byteOffset, rows.length, target)
    this.updateBounds(column, rows, scratch)
  }
}

export class FloatWriter extends ColumnWriter {
  private readonly data = this.addStream(new OutputStream(StreamKind.Data, this.pool))

  protected writeValues(column: Column, rows: Int32Array, scratch: Scratch): void {
    const { buffer } = this.data
    const width = this.type.kind === 'float' ? this.type.bits >> 3 : 8
    const target = buffer.reserveAddress(width * rows.length)
    this.statistics.sum += scratch.kernels.gatherOrcFloats(
      column.floats.byteOffset,
      width,
      rows.byteOffset,
      rows.length,
      target,
    )
    buffer.length += width * rows.length
    this.updateBounds(column, rows, scratch)
  }
}
