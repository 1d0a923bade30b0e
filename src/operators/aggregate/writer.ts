import type { Batch } from '../../columnar/batch.js'
import { NO_BYTES } from '../../columnar/column.js'
import type { Field } from '../../columnar/types.js'
import type { OutputChunk, SinkWriter } from '../../execution/sink.js'
import { type SpillFileHandle, withSpillFile } from '../../execution/spill.js'
import { MemoryPool } from '../../kernels/memory-pool.js'
import { HashAggregator } from './hash-aggregator.js'
import type { AggregateSpec } from './spec.js'
import { type StateBlock, StateBlockWriter } from './state-blocks.js'

/** A table under this share of the memory limit always goes to the main thread, so that spilled blocks are large. */
const MIN_SPILLED_SHARE = 1 / 16
/** A table with over this many groups per input row saves little, so it is emptied at a share of the memory limit. */
const MAX_USEFUL_GROUP_RATIO = 0.9
const EARLY_FLUSH_SHARE = 1 / 4

export interface AggregateWriterSpec {
  kind: 'aggregate'
  spec: AggregateSpec
  inputFields: Field[]
  spillFile: SpillFileHandle
  /** The size at which a hash table is emptied. */
  memoryLimitBytes: number
  /** All threads partition their spilled blocks alike. */
  partitionBits: number
  hashSeed: number
}

/** A chunk's `meta`. Without an offset, the states are the chunk's bytes. */
export type ChunkStates = StateBlock | { offset?: undefined; rowCount: number }

/**
 * PartialAggregate: aggregates a task's rows, and emits the states when the task ends or the table is full. They go to the
 * main thread until that has had to spill, and from then on straight to the spill file. A chunk counts input rows.
 */
export class AggregateWriter implements SinkWriter {
  private readonly pool = new MemoryPool()
  private readonly blockWriter = new StateBlockWriter(this.pool)
  private readonly aggregator: HashAggregator
  private inputRowCount = 0

  constructor(private readonly writerSpec: AggregateWriterSpec) {
    this.aggregator = new HashAggregator(writerSpec.spec, writerSpec.inputFields, this.pool)
    this.discard()
  }

  *writeBatch(batch: Batch): Generator<OutputChunk> {
    const { aggregator } = this
    aggregator.update(batch)
    this.inputRowCount += batch.length
    const share = aggregator.groupCount > MAX_USEFUL_GROUP_RATIO * this.inputRowCount ? EARLY_FLUSH_SHARE : 1
    if (aggregator.byteCount >= share * this.writerSpec.memoryLimitBytes) yield* this.flush()
  }

  *flush(): Generator<OutputChunk> {
    const { aggregator, blockWriter } = this
    const { spillFile, memoryLimitBytes, partitionBits } = this.writerSpec
    const hasSpilled = Atomics.load(spillFile.size, 0) > 0n
    if (hasSpilled && aggregator.groupCount > 0 && aggregator.byteCount >= MIN_SPILLED_SHARE * memoryLimitBytes) {
      const block = withSpillFile(spillFile, (file) => blockWriter.spillGroups(aggregator, partitionBits, file))
      yield this.createChunk(NO_BYTES, block)
      return
    }
    for (const states of aggregator.readStates())
      yield this.createChunk(blockWriter.encodeRows(states), { rowCount: states.length })
    aggregator.clear()
  }

  discard(): void {
    this.aggregator.clear(this.writerSpec.hashSeed)
    this.inputRowCount = 0
  }

  close(): void {
    this.pool.release()
  }

  private createChunk(bytes: Uint8Array, meta: ChunkStates): OutputChunk {
    const rows = this.inputRowCount
    this.inputRowCount = 0
    return { bytes, rows, meta }
  }
}
