import { getConfiguredChunkBytes } from '../../execution/chunk-size.js'
import type { SplitSizes } from '../../execution/split.js'
import { SAMPLE_BYTES } from '../../execution/split-sizes.js'

/** Each task starts a process, which pays off only for this much input. */
const MIN_SPLIT_BYTES = 32 * 2 ** 20
const MAX_SPLIT_BYTES = 512 * 2 ** 20
/** Files and row groups do not fill a split exactly, and this margin keeps them from adding a task. */
const SIZE_MARGIN = 1.05

/** Splits of one size, the same number for each core. A compressed file is one split, since it is not seekable. */
export function chooseClusterSplitSizes(totalBytes: number, coreCount: number): SplitSizes {
  const threadCount = Math.max(1, Math.min(coreCount, Math.floor(totalBytes / MIN_SPLIT_BYTES)))
  const splitCount = threadCount * Math.max(1, Math.ceil(totalBytes / threadCount / MAX_SPLIT_BYTES))
  const splitBytes =
    getConfiguredChunkBytes() ?? Math.max(MIN_SPLIT_BYTES, Math.ceil((SIZE_MARGIN * totalBytes) / splitCount))
  return {
    threadCount,
    usesMainThread: false,
    splitBytes,
    minSplitBytes: splitBytes,
    streamSplitBytes: 0,
    maxUnsplitBytes: splitBytes,
    maxUnsplitCompressedBytes: Infinity,
    sampleBytes: SAMPLE_BYTES,
  }
}
