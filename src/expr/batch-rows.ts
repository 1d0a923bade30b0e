import type { Batch, RejectRow } from '../columnar/batch.js'
import { ColumnBuilder } from '../columnar/builder.js'
import type { Column } from '../columnar/column.js'
import { toDenseColumn } from '../columnar/sparse.js'
import { takeRows } from '../columnar/take.js'
import { INT64, STRING } from '../columnar/types.js'
import type { Counts } from '../job/report.js'
import { cloneColumn } from './gather.js'
import { FILE_SLOT, getAllRows, Scope, type Slot } from './scope.js'

/** Row indices refer to the batch that the operator received. */
export interface BatchContext {
  file: string
  getLine(row: number): number
  /** Called once for each row on which an expression fails. That row produces no output. */
  onInvalidRow: RejectRow
  counts: Counts
  /** Late materialization: reads `rows` of a column, where the batch holds only the columns that the filter tests. */
  materializeColumn?(column: number, rows: Int32Array): Column
}

export interface ProjectedBatch {
  batch: Batch
  /** The input row of each output row; absent or null if they are the same. */
  sourceRows?: Int32Array | null
  /** The number of valid input rows that produced no output row. */
  filteredCount?: number
}

/** The rows of one batch as they pass through a projector, and the input rows that have failed. */
export class BatchRows {
  scope: Scope
  /** The column being computed, for messages. */
  currentColumn?: string
  private sources: Int32Array | null = null
  private readonly failures = new Map<number, { reason: string; column?: string }>()

  constructor(
    private readonly batch: Batch,
    private readonly context: BatchContext,
  ) {
    const fail = (row: number, reason: string) => {
      if (!this.failures.has(row)) this.failures.set(row, { reason, column: this.currentColumn })
    }
    this.scope = new Scope(batch.length, (slot) => this.loadColumn(slot), fail, context.counts)
  }

  enterScope(scope: Scope, rows: Int32Array): void {
    const { sources } = this
    this.scope = scope
    this.sources = sources === null ? rows : rows.map((row) => sources[row])
  }

  selectRows(rows: Int32Array): void {
    if (rows.length < this.scope.length) this.enterScope(this.scope.pick(rows), rows)
  }

  /** Keeps the rows that the filter passed. */
  applyFilter(rows: Int32Array): void {
    const { scope } = this
    const { materializeColumn } = this.context
    if (materializeColumn === undefined) this.selectRows(rows)
    else {
      const load = (slot: Slot) =>
        typeof slot === 'number' ? materializeColumn(slot, rows) : takeRows(scope.getRawColumn(slot), rows)
      this.enterScope(scope.narrow(rows, load), rows)
    }
  }

  /** The rows whose input row has not failed, unless none has. */
  getValidRows(): Int32Array | undefined {
    if (this.failures.size === 0) return undefined
    return getAllRows(this.scope.length).filter((row) => !this.failures.has(this.sources?.[row] ?? row))
  }

  finish({ columns, presentRows: present }: Batch): ProjectedBatch {
    const { sources, failures } = this
    for (const [row, { reason, column }] of [...failures].sort(([a], [b]) => a - b))
      this.context.onInvalidRow(row, reason, column)
    let passedCount = this.scope.length
    if (sources !== null) for (let i = 1; i < sources.length; i++) if (sources[i] === sources[i - 1]) passedCount--
    return {
      batch: { length: this.scope.length, columns, presentRows: present },
      sourceRows: sources,
      filteredCount: this.batch.length - failures.size - passedCount,
    }
  }

  private loadColumn(slot: Slot): Column {
    const { batch, context } = this
    if (typeof slot === 'number') return toDenseColumn(batch, slot)
    const builder = new ColumnBuilder(slot === FILE_SLOT ? STRING : INT64)
    if (slot !== FILE_SLOT) {
      for (let row = 0; row < batch.length; row++) builder.appendInt(context.getLine(row))
      return builder.finish()
    }
    builder.appendString(context.file)
    const dictionary = builder.finish()
    return cloneColumn(dictionary, { length: batch.length, ints: new Int32Array(batch.length), dictionary })
  }
}
