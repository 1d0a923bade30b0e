import type { BoundPipeline, Pipeline } from './pipeline.js'
import type { Split, SplitSizes } from './split.js'
import type { TableProperties } from './table-provider.js'
import type { TaskEvent, TaskOptions } from './task.js'

/** Runs tasks on the calling thread, on a worker pool or on a cluster. Tasks start in submission order. */
export interface Executor {
  /** How many tasks to keep submitted. */
  readonly concurrency: number
  submitTask(pipeline: BoundPipeline, split: Split, options: TaskOptions): TaskHandle
  /** For an executor that starts many tasks at once: receives all splits of a pass before the first task. */
  beginPass?(splits: readonly Split[]): Promise<void>
  /** For an executor on which a second pass is expensive: the splits to sample instead of the first. */
  getSampleSplits?(): Split[]
  close(): Promise<void>
}

export interface TaskHandle {
  /** The last event is `done`. The bytes of a chunk are valid until the next call. */
  nextEvent(): Promise<TaskEvent>
  /** Resolves once nothing reads the split's buffers. */
  cancel(): Promise<void>
}

/** Other machines, which replace this machine's threads. */
export interface Cluster {
  chooseSplitSizes(table: TableProperties): SplitSizes
  createExecutor(pipeline: Pipeline): Executor
}

/** A task that runs as its events are requested. */
export function createLazyTask(events: AsyncGenerator<TaskEvent>): TaskHandle {
  return {
    nextEvent: async () => (await events.next()).value as TaskEvent,
    cancel: async () => void (await events.return(undefined)),
  }
}
