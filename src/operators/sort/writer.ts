import type { Batch } from '../../columnar/batch.js'
import { NO_BYTES } from '../../columnar/column.js'
import type { SortOrder } from '../../columnar/row-format/key-columns.js'
import type { OutputChunk, SinkWriter } from '../../execution/sink.js'
import type { SpillFileHandle } from '../../execution/spill.js'
import { MemoryPool } from '../../kernels/memory-pool.js'
import { RunWriter, withRunFile } from './run-file.js'
import type { SortSizes } from './sizes.js'
import { SortBuffer } from './sort-buffer.js'

export interface SortWriterSpec {
  kind: 'sort'
  spillFile: SpillFileHandle
  /** The keys are the last columns of a batch. */
  orders: SortOrder[]
  sizes: SortSizes
  /** The number of rows that are needed of the whole sort. */
  limit?: number
}

/** SortRuns: sorts a task's rows into runs, and writes them. A chunk counts input rows, and its `meta` is their `Run`. */
export class SortWriter implements SinkWriter {
  readonly acceptsSparse = true
  private readonly pool = new MemoryPool()
  private readonly buffer: SortBuffer
  private inputRowCount = 0

  constructor(private readonly spec: SortWriterSpec) {
    this.buffer = new SortBuffer(this.pool, spec.orders, spec.sizes.run, spec.limit)
  }

  *writeBatch(batch: Batch): Generator<OutputChunk> {
    this.inputRowCount += batch.length
    for (const _ of this.buffer.append(batch)) yield* this.flush()
  }

  *flush(): Generator<OutputChunk> {
    const { inputRowCount, buffer, spec } = this
    if (buffer.rows.rowCount === 0) return
    const { starts, wordCount } = buffer.sort()
    const run = withRunFile(spec.spillFile, (file) => {
      const writer = new RunWriter(file, wordCount, spec.sizes.block, this.pool)
      writer.appendRows(buffer.rows, starts)
      return writer.finish()
    })
    this.discard()
    yield { bytes: NO_BYTES, rows: inputRowCount, meta: run }
  }

  discard(): void {
    this.buffer.clear()
    this.inputRowCount = 0
  }

  close(): void {
    this.pool.release()
  }
}
