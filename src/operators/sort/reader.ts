import type { Batch } from '../../columnar/batch.js'
import { RowDecoder } from '../../columnar/row-format/row-decoder.js'
import type { DataType } from '../../columnar/types.js'
import type { PartitionReader } from '../../execution/intermediate-table.js'
import type { SpillFileHandle } from '../../execution/spill.js'
import { getBatchBytes } from '../../formats/batch-size.js'
import { WORD_BYTES } from '../../kernels/assembly/compute/row-layout.js'
import { MemoryPool } from '../../kernels/memory-pool.js'
import { RangeMerger } from './merge.js'
import type { KeyRange } from './ranges.js'
import { type BlockLocation, withRunFile } from './run-file.js'

const MAX_BATCH_ROWS = 4096
/** A later operator may make the sparse columns dense. */
const MAX_BATCH_VALUES = 2 ** 21

export interface SortReaderSpec {
  kind: 'sort'
  spillFile: SpillFileHandle
  types: DataType[]
}

/** MergeRuns: merges one key range of all runs at a time. */
export class SortReader implements PartitionReader<BlockLocation> {
  private readonly pool = new MemoryPool()
  private readonly merger = new RangeMerger(this.pool)
  private readonly decoder: RowDecoder

  constructor(private readonly spec: SortReaderSpec) {
    this.decoder = new RowDecoder(spec.types, this.pool)
  }

  *readPartition(location: BlockLocation): Generator<Batch> {
    const { merger, decoder, spec } = this
    const columnCount = spec.types.length
    const rowCount = Math.min(MAX_BATCH_ROWS, Math.ceil(MAX_BATCH_VALUES / columnCount))
    withRunFile(spec.spillFile, (file) => merger.open(file, file.readJson<KeyRange>(location)))
    for (const starts of merger.mergeBatches(rowCount, getBatchBytes(columnCount) / WORD_BYTES))
      yield decoder.decode(merger.rows, starts)
  }

  close(): void {
    this.pool.release()
  }
}
