import type { Column } from '../../../columnar/column.js'
import type { Scratch } from '../../../kernels/scratch.js'
import { MAX_DECIMAL_BYTES, StreamKind } from '../messages.js'
import { ColumnWriter } from './column.js'
import { IntegerRunEncoder } from './run-length.js'
import { OutputStream } from './stream.js'

/** Decimal columns, and uint64 stored as one. */
export class DecimalWriter extends ColumnWriter {
  private readonly data = this.addStream(new OutputStream(StreamKind.Data, this.pool))
  private readonly scales = this.addStream(new IntegerRunEncoder(StreamKind.Secondary, this.pool, 'signed'))

  protected writeValues(column: Column, rows: Int32Array, scratch: Scratch): void {
    const { type } = this
    const { buffer } = this.data
    const scales = this.scales.appendValues(rows.length)
    const target = buffer.reserveAddress(rows.length * MAX_DECIMAL_BYTES)
    buffer.length += scratch.kernels.encodeOrcDecimals(
      column.ints.byteOffset,
      4 * column.words,
      type.kind === 'decimal',
      rows.byteOffset,
      rows.length,
      type.kind === 'decimal' ? type.scale : 0,
      scales,
      target,
    )
    this.updateBounds(column, rows, scratch)
  }
}
