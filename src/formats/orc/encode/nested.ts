import type { Column } from '../../../columnar/column.js'
import type { Scratch } from '../../../kernels/scratch.js'
import { StreamKind } from '../messages.js'
import { ColumnWriter } from './column.js'
import { IntegerRunEncoder } from './run-length.js'

export class StructWriter extends ColumnWriter {
  protected writeValues({ children }: Column, rows: Int32Array, scratch: Scratch): void {
    for (const [index, child] of this.children.entries()) child.write(children[index], rows, scratch)
  }
}

/** Lists and maps. */
export class ListWriter extends ColumnWriter {
  private readonly lengths = this.addStream(new IntegerRunEncoder(StreamKind.Length, this.pool, 'unsigned'))

  protected writeValues({ offsets, children }: Column, rows: Int32Array, scratch: Scratch): void {
    const items = scratch.ints(this.lengths.appendLengths(offsets, rows))
    const firstItem = offsets[rows[0]]
    if (offsets[rows[rows.length - 1] + 1] - firstItem === items.length)
      scratch.kernels.writeRowRange(firstItem, items.length, items.byteOffset)
    else scratch.kernels.selectOrcItems(offsets.byteOffset, rows.byteOffset, rows.length, items.byteOffset)
    for (const [index, child] of this.children.entries()) child.write(children[index], items, scratch)
  }
}
