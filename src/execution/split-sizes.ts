import { availableParallelism } from 'node:os'
import type { Job } from '../job/job.js'
import { getChunkBytes, getConfiguredChunkBytes } from './chunk-size.js'
import type { Pipeline } from './pipeline.js'
import { isThreadDedicated } from './process.js'
import type { SplitSizes } from './split.js'
import type { TableProperties } from './table-provider.js'

const MIB = 2 ** 20
const LARGE_SPLIT_BYTES = 16 * MIB
export const SAMPLE_BYTES = MIB / 4
/** Starting threads for fewer default-size splits than this takes longer than it saves. */
const MAX_INLINE_SPLIT_COUNT = 1.5
/** To estimate how much input a limit needs. */
const TYPICAL_ROW_BYTES = 80
/** With enough compressed files for every thread, one of up to this many default-size splits stays unsplit. */
const MAX_UNSPLIT_COMPRESSED_FACTOR = 16
/** More threads than this keep the main thread busy with their output. */
const MAX_THREADS_WITH_MAIN = 4
const MEMORY_PER_THREAD = 96 * MIB

export function getMaxThreadCount({ memory, threads }: Pick<Job, 'memory' | 'threads'>): number {
  const memoryBound = memory === undefined ? Infinity : Math.max(1, Math.floor(memory / MEMORY_PER_THREAD))
  return threads ?? Math.min(availableParallelism(), memoryBound)
}

export function chooseSplitSizes(pipeline: Pipeline, table: TableProperties): SplitSizes {
  const { maxThreadCount, limit = Infinity, scan } = pipeline
  const { uncompressedBytes } = table
  const baseBytes = getChunkBytes()
  const minBytes = Math.ceil(baseBytes / 2)
  const threadCount = Math.min(maxThreadCount, table.maxSplitCount, Math.ceil(uncompressedBytes / minBytes))
  const endsEarly = limit * TYPICAL_ROW_BYTES <= baseBytes && !scan.isFiltered && !table.scanFirst
  const isInline = threadCount <= 1 || uncompressedBytes <= MAX_INLINE_SPLIT_COUNT * baseBytes || endsEarly
  const maxBytes = pipeline.prefersLargeSplits ? (getConfiguredChunkBytes() ?? LARGE_SPLIT_BYTES) : baseBytes
  const splitBytes = isInline ? maxBytes : Math.min(maxBytes, Math.max(minBytes, uncompressedBytes / threadCount))
  const hasManyInputs = table.inputNames.length >= 2 * maxThreadCount
  return {
    threadCount: isInline ? 0 : threadCount,
    usesMainThread:
      isThreadDedicated() && !pipeline.reservesMainThread && threadCount <= MAX_THREADS_WITH_MAIN && table.isLocal,
    splitBytes: Math.ceil(splitBytes),
    minSplitBytes: Math.ceil(isInline ? splitBytes : Math.max(minBytes, splitBytes / 4)),
    streamSplitBytes: Math.ceil(endsEarly ? baseBytes / 4 : splitBytes / 2),
    maxUnsplitBytes: Math.min(splitBytes, baseBytes),
    maxUnsplitCompressedBytes: hasManyInputs ? MAX_UNSPLIT_COMPRESSED_FACTOR * baseBytes : baseBytes,
    sampleBytes: Math.min(SAMPLE_BYTES, baseBytes),
  }
}
