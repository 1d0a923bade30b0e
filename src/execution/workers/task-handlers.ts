import type { BoundPipeline, Registry } from '../pipeline.js'
import { PipelineCache } from '../pipeline-cache.js'
import type { Split } from '../split.js'
import type { TaskEvent, TaskOptions, TaskResult } from '../task.js'
import { ChunkBuffers } from './chunk-buffers.js'
import type { CallContext } from './server.js'

/** Backpressure: a task waits while the sink has not consumed this much of its output. */
const MAX_UNCONSUMED_BYTES = 8 * 2 ** 20

export interface TaskRequest {
  /** Absent if it is that of the worker's previous request. */
  pipeline?: BoundPipeline
  split: Split
  options: TaskOptions
  /** Shared memory for `claimTask`. */
  claimFlag: Int32Array
}

/** True for exactly one caller: the worker that starts a queued task, or the main thread that revokes it. */
export function claimTask(claimFlag: Int32Array): boolean {
  return Atomics.exchange(claimFlag, 0, 1) === 0
}

/** The worker half of `ParallelExecutor`. It runs tasks one at a time, in the order of their requests. */
export function createTaskHandlers(registry: Registry) {
  const cache = new PipelineCache(registry)
  const buffers = new ChunkBuffers()
  let currentPipeline: BoundPipeline | undefined
  let queue: Promise<unknown> = Promise.resolve()

  function enqueue<T>(run: () => Promise<T>): Promise<T> {
    const result = queue.then(run)
    queue = result.catch(() => {})
    return result
  }

  async function runTask(request: TaskRequest, call: CallContext): Promise<TaskResult | undefined> {
    const { split, options, claimFlag } = request
    currentPipeline = request.pipeline ?? (currentPipeline as BoundPipeline)
    if (!claimTask(claimFlag)) return undefined
    for await (const event of cache.runTask(currentPipeline, split, options, call.signal)) {
      if (event.kind === 'done') return event.result
      if (event.kind === 'start') call.sendEvent(event)
      else {
        await call.waitUntil(() => buffers.countBytesInUse(claimFlag) <= MAX_UNCONSUMED_BYTES)
        if (call.signal.aborted) continue
        const chunk = { ...event.chunk, bytes: buffers.share(event.chunk.bytes, claimFlag) }
        call.sendEvent({ kind: 'chunk', chunk } satisfies TaskEvent)
      }
    }
    return undefined
  }

  return {
    /** Resolves to undefined if the task was revoked before it started. */
    runTask: (request: TaskRequest, call: CallContext) => enqueue(() => runTask(request, call)),
    releasePipeline: () =>
      enqueue(() => {
        currentPipeline = undefined
        return cache.release()
      }),
  }
}
