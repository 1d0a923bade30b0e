import { createLazyTask, type Executor, type TaskHandle } from './executor.js'
import type { BoundPipeline, Registry } from './pipeline.js'
import { PipelineCache } from './pipeline-cache.js'
import type { Split } from './split.js'
import type { TaskOptions } from './task.js'

/** Runs tasks on the calling thread, and passes their chunks on without a copy. */
export class InlineExecutor implements Executor {
  readonly concurrency = 1
  private readonly cache: PipelineCache

  constructor(
    registry: Registry,
    private readonly signal: AbortSignal,
  ) {
    this.cache = new PipelineCache(registry)
  }

  submitTask(pipeline: BoundPipeline, split: Split, options: TaskOptions): TaskHandle {
    return createLazyTask(this.cache.runTask(pipeline, split, options, this.signal))
  }

  close(): Promise<void> {
    // After an abort, the caller may still hold the last chunk.
    return this.cache.release({ isChunkInUse: this.signal.aborted })
  }
}
