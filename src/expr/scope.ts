import type { Column } from '../columnar/column.js'
import { createRowRange, takeRows } from '../columnar/take.js'
import type { Counts } from '../job/report.js'
import { copyArrayBytes } from '../kernels/copy.js'
import { withScratch } from '../kernels/scratch.js'
import { cloneColumn, repeatRows } from './gather.js'

/** An input column by its index, or a variable. */
export type Slot = number | symbol
export const FILE_SLOT = Symbol('_file')
export const LINE_SLOT = Symbol('_line')

export type Fail = (row: number, reason: string) => void

/** The rows over which an expression is evaluated. A narrower scope gathers a column only when it is asked for. */
export class Scope {
  private readonly loaded = new Map<Slot, Column>()

  constructor(
    readonly length: number,
    private readonly load: (slot: Slot) => Column,
    /** Reports that a row has no value. The expression that failed returns null there. */
    readonly fail: Fail,
    readonly counts: Counts,
  ) {}

  /** The values of a slot, to compute with. */
  getColumn(slot: Slot): Column {
    const getColumn = this.getRawColumn(slot)
    return getColumn.rawText === null ? getColumn : cloneColumn(getColumn, {})
  }

  /** The column of a slot as it came, to pass on. */
  getRawColumn(slot: Slot): Column {
    const getColumn = this.loaded.get(slot) ?? this.load(slot)
    this.loaded.set(slot, getColumn)
    return getColumn
  }

  /** Some of the rows, in their order. */
  pick(rows: Int32Array): Scope {
    return rows.length === this.length ? this : this.gather(rows, takeRows)
  }

  /** The rows, each any number of times, as for the items of their lists. */
  repeat(rows: Int32Array): Scope {
    return this.gather(rows, repeatRows)
  }

  bind(variable: Slot, load: () => Column): Scope {
    return new Scope(
      this.length,
      (slot) => (slot === variable ? load() : this.getRawColumn(slot)),
      this.fail,
      this.counts,
    )
  }

  withErrorHandler(fail: Fail): Scope {
    return new Scope(this.length, (slot) => this.getRawColumn(slot), fail, this.counts)
  }

  /** Some of the rows, whose columns `load` returns. */
  narrow(rows: Int32Array, load: (slot: Slot) => Column): Scope {
    return new Scope(rows.length, load, (row, reason) => this.fail(rows[row], reason), this.counts)
  }

  private gather(rows: Int32Array, take: typeof takeRows): Scope {
    return this.narrow(rows, (slot) => take(this.getRawColumn(slot), rows))
  }
}

let rowIndices: Int32Array = new Int32Array(0)

/** The row numbers below `length`, in an array that nobody may write to. */
export function getAllRows(length: number): Int32Array {
  if (rowIndices.length < length) rowIndices = createRowRange(0, length)
  return rowIndices.subarray(0, length)
}

/** Those of `rows` whose entry in `results` is `result`, or with `isEqual` false those whose entry is not. */
export function selectRowsByResult(rows: Int32Array, results: Uint8Array, result: number, isEqual = true): Int32Array {
  const resultMask = isEqual ? 1 << result : ~(1 << result)
  return withScratch((scratch) => {
    const selection = scratch.ints(rows.length)
    const count = scratch.kernels.selectByResult(
      scratch.stage(results),
      resultMask,
      scratch.stage(rows),
      rows.length,
      selection.byteOffset,
    )
    const selected = new Int32Array(count)
    copyArrayBytes(selection, selected, 0, selected.byteLength)
    return selected
  })
}
