import { setImmediate } from 'node:timers/promises'
import { WORD_BYTES } from '../../kernels/assembly/compute/row-layout.js'
import { MemoryPool } from '../../kernels/memory-pool.js'
import { RangeMerger } from './merge.js'
import { coarsenBlocks, type KeyRange, listKeyRanges } from './ranges.js'
import { type BlockLocation, type Run, type RunFile, RunWriter } from './run-file.js'
import type { SortSizes } from './sizes.js'

/** Planning costs a read per block, so blocks are joined while the surplus stays under this fraction of a range. */
const MAX_SURPLUS_FRACTION = 1 / 8
const MERGED_ROWS = 2 ** 14

/** Divides runs of any number and size into key ranges that a thread can merge in memory. */
export class MergePlanner {
  private readonly pool = new MemoryPool()

  constructor(
    private readonly file: RunFile,
    private readonly sizes: SortSizes,
    private readonly signal: AbortSignal,
  ) {}

  async planPartitions(sortedRuns: Run[]): Promise<{ byteCount: number; descriptor: BlockLocation }[]> {
    let runs = sortedRuns
    while (runs.length > 2 && getSurplus(runs) > this.sizes.surplus) runs = await this.reduceRuns(runs)
    const partitions = []
    for await (const range of this.listRanges(runs))
      partitions.push({ byteCount: range.size * WORD_BYTES, descriptor: this.file.writeJson(range) })
    return partitions
  }

  private async *listRanges(runs: readonly Run[]): AsyncGenerator<KeyRange> {
    const size = Math.max(this.sizes.range, 2 * Math.min(this.sizes.surplus, getSurplus(runs)))
    const blockOffsets = runs.map((run) => coarsenBlocks(run.blockOffsets, (size * MAX_SURPLUS_FRACTION) / runs.length))
    for (const range of listKeyRanges(this.file, blockOffsets, size)) {
      yield range
      await setImmediate()
      this.signal.throwIfAborted()
    }
  }

  /** Merges as few runs as necessary. Only adjacent ones are merged, which keeps the sort stable. */
  private async reduceRuns(runs: Run[]): Promise<Run[]> {
    const merger = new RangeMerger(this.pool)
    const merged: Run[] = []
    let excess = getSurplus(runs) - this.sizes.surplus
    let next = 0
    while (excess > 0 && next + 1 < runs.length) {
      const group = runs.slice(next, next + 2)
      for (next += 2; next < runs.length && getSurplus(group.slice(1)) < excess; next++) {
        if (getSurplus(group) + runs[next].maxBlockSize > this.sizes.surplus / 2) break
        group.push(runs[next])
      }
      const run = await this.merge(group, merger)
      merged.push(run)
      excess -= getSurplus(group) - run.maxBlockSize
    }
    this.pool.release()
    return [...merged, ...runs.slice(next)]
  }

  private async merge(runs: readonly Run[], merger: RangeMerger): Promise<Run> {
    const size = runs.reduce(
      (sum, { blockOffsets }) => sum + blockOffsets[blockOffsets.length - 1] - blockOffsets[0],
      0,
    )
    const writer = new RunWriter(this.file, size, this.sizes.block, this.pool)
    for await (const range of this.listRanges(runs)) {
      merger.open(this.file, range)
      for (const starts of merger.mergeBatches(MERGED_ROWS, this.sizes.range)) writer.appendRows(merger.rows, starts)
    }
    return writer.finish()
  }
}

function getSurplus(runs: readonly Run[]): number {
  return runs.reduce((sum, run) => sum + run.maxBlockSize, 0)
}
