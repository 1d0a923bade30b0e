import { type Column, Layout } from '../../../columnar/column.js'
import { formatValue } from '../../../columnar/formatting/format.js'
import { type DataType, TICKS_PER_SECOND } from '../../../columnar/types.js'
import type { Kernels } from '../../../kernels/instance.js'
import type { Scratch } from '../../../kernels/scratch.js'
import { StreamKind } from '../messages.js'
import { ColumnWriter } from './column.js'
import { IntegerRunEncoder } from './run-length.js'

function getTicksPerSecond(type: DataType): number {
  return type.kind === 'timestamp' ? TICKS_PER_SECOND[type.unit] : 0
}

export class TimestampWriter extends ColumnWriter {
  private readonly seconds = this.addStream(new IntegerRunEncoder(StreamKind.Data, this.pool, 'signed'))
  private readonly nanos = this.addStream(new IntegerRunEncoder(StreamKind.Secondary, this.pool, 'unsigned'))

  protected writeValues(column: Column, rows: Int32Array, scratch: Scratch): void {
    const seconds = this.seconds.appendValues(rows.length)
    const nanos = this.nanos.appendValues(rows.length)
    const ticksPerSecond = getTicksPerSecond(this.type)
    scratch.kernels.splitOrcTimestamps(
      column.ints.byteOffset,
      ticksPerSecond,
      rows.byteOffset,
      rows.length,
      seconds,
      nanos,
    )
    this.updateBounds(column, rows, scratch)
  }
}

/** The rows `[start, end)` of a staged column that have, at any depth, a timestamp that ORC cannot hold, with the reasons. */
export function findUnsupportedRows(column: Column, start: number, end: number, kernels: Kernels): Map<number, string> {
  const { children, offsets, layout } = column
  if (column.type.kind === 'timestamp') return findUnsupportedTimestamps(column, start, end, kernels)
  const reasons = new Map<number, string>()
  for (const child of start < end ? children : []) {
    if (layout === Layout.Struct) {
      for (const [row, reason] of findUnsupportedRows(child, start, end, kernels)) reasons.set(row, reason)
      continue
    }
    let row = start
    const items = findUnsupportedRows(child, offsets[start], offsets[end], kernels)
    for (const [item, reason] of [...items].sort(([a], [b]) => a - b)) {
      while (offsets[row + 1] <= item) row++
      reasons.set(row, reason)
    }
  }
  for (const row of reasons.keys()) if (column.isNull(row)) reasons.delete(row)
  return reasons
}

function findUnsupportedTimestamps(column: Column, start: number, end: number, kernels: Kernels): Map<number, string> {
  const reasons = new Map<number, string>()
  const ticksPerSecond = getTicksPerSecond(column.type)
  const findNext = (row: number) =>
    kernels.findUnsupportedOrcTimestamp(column.ints.byteOffset, ticksPerSecond, row, end)
  for (let row = findNext(start); row < end; row = findNext(row + 1)) {
    if (column.isNull(row)) continue
    if (Math.abs(column.getNumber(row)) < ticksPerSecond) {
      const cause = 'its readers take a fraction of the last second before 1970 for one of the next second'
      reasons.set(row, `ORC cannot hold ${formatValue(column, row)}: ${cause}; --type can make the column a string`)
    } else reasons.set(row, 'a timestamp lies too far from 1970 to be written to ORC')
  }
  return reasons
}
