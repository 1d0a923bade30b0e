import { getKernelGeneration } from '../kernels/instance.js'
import { IdleCache } from './idle-cache.js'
import type { BoundPipeline, Registry } from './pipeline.js'
import { PipelineRunner } from './pipeline-runner.js'
import type { Split } from './split.js'
import type { TaskEvent, TaskOptions } from './task.js'

/** A runner that has read less than this, under a short schema, holds little memory. */
const MAX_SMALL_RUNNER_BYTES = 4 * 2 ** 20
const MAX_SMALL_KEY_LENGTH = 2 ** 16

interface CachedRunner {
  runner: PipelineRunner
  key: string | undefined
  /** The most that it has read for one job. */
  maxInputBytes: number
}

const closeRunner = ({ runner }: CachedRunner): void => runner.close()
const smallRunners = new IdleCache(16, closeRunner)
const largeRunners = new IdleCache(1, closeRunner)

/**
 * Runs one thread's tasks for a job. It reuses the runner of an earlier, equal pipeline, because a new one must
 * allocate and grow all its buffers again.
 */
export class PipelineCache {
  private current?: { pipeline: BoundPipeline; cached: CachedRunner; inputBytes: number }

  constructor(private readonly registry: Registry) {}

  async *runTask(
    pipeline: BoundPipeline,
    split: Split,
    options: TaskOptions,
    signal: AbortSignal,
  ): AsyncGenerator<TaskEvent> {
    if (this.current?.pipeline !== pipeline) {
      await this.release()
      this.current = { pipeline, cached: this.acquireRunner(pipeline), inputBytes: 0 }
    }
    const { current } = this
    current.inputBytes += Math.min(split.storedBytes, options.sampleBytes ?? Infinity)
    for await (const event of current.cached.runner.runTask(split, options, signal)) {
      if (event.kind === 'done') current.inputBytes = Math.max(current.inputBytes, event.result.uncompressedBytes)
      yield event
    }
  }

  /** No task may be running. With `isChunkInUse`, the runner's memory is left to the garbage collector. */
  async release({ isChunkInUse = false } = {}): Promise<void> {
    if (this.current === undefined) return
    const { cached, inputBytes } = this.current
    this.current = undefined
    await cached.runner.closeFiles()
    if (isChunkInUse) return
    if (cached.key === undefined) return closeRunner(cached)
    cached.maxInputBytes = Math.max(cached.maxInputBytes, inputBytes)
    const isSmall = cached.maxInputBytes < MAX_SMALL_RUNNER_BYTES && cached.key.length < MAX_SMALL_KEY_LENGTH
    const cache = isSmall ? smallRunners : largeRunners
    cache.put(cached, cached.key)
  }

  private acquireRunner(pipeline: BoundPipeline): CachedRunner {
    const key = getCacheKey(pipeline)
    const cached = key === undefined ? undefined : (largeRunners.take(key) ?? smallRunners.take(key))
    if (cached !== undefined) return cached
    // A new runner with a writer can reuse that memory. One without needs little.
    if (pipeline.writer !== undefined) largeRunners.clear()
    return { runner: new PipelineRunner(pipeline, this.registry), key, maxInputBytes: 0 }
  }
}

/** Undefined for a pipeline that JSON does not identify: one with shared memory, or with parameters (NaN, -0). */
function getCacheKey(pipeline: BoundPipeline): string | undefined {
  let isCacheable = true
  const key = JSON.stringify([getKernelGeneration(), pipeline], (name, value) => {
    if (typeof value !== 'object') return value
    isCacheable &&= name !== 'params' && !ArrayBuffer.isView(value)
    return isCacheable ? value : undefined
  })
  return isCacheable ? key : undefined
}
