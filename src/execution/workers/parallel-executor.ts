import { Condition } from '../condition.js'
import type { Executor, TaskHandle } from '../executor.js'
import type { BoundPipeline, Registry } from '../pipeline.js'
import type { Split, SplitSizes } from '../split.js'
import type { TaskEvent, TaskOptions, TaskResult } from '../task.js'
import { releaseChunkBuffer } from './chunk-buffers.js'
import { type PoolWorker, type RemoteCall, SESSION_WORKER, WorkerPool } from './pool.js'
import { claimTask, createTaskHandlers, type TaskRequest } from './task-handlers.js'

/** A thread has its next task queued, so that it need not wait for a busy main thread to send one. */
const MAX_TASKS_PER_THREAD = 2

interface WorkerQueue {
  worker: PoolWorker
  /** The tasks that were sent and have not finished, in order. */
  tasks: RemoteTask[]
  lastPipeline?: BoundPipeline
}

/** Runs tasks on a worker pool. An idle worker steals a task that is still queued on another. */
export class ParallelExecutor implements Executor {
  readonly concurrency: number
  private readonly pool: WorkerPool
  private readonly queues: WorkerQueue[]
  private readonly localHandlers?: ReturnType<typeof createTaskHandlers>
  private unsentTasks: RemoteTask[] = []
  private submittedCount = 0
  private failure?: unknown

  constructor(
    { threadCount, usesMainThread }: Pick<SplitSizes, 'threadCount' | 'usesMainThread'>,
    registry: Registry,
    private readonly signal: AbortSignal,
  ) {
    this.concurrency = threadCount + Math.ceil(threadCount / 2) + (usesMainThread ? 1 : 0)
    this.localHandlers = usesMainThread ? createTaskHandlers(registry) : undefined
    this.pool = new WorkerPool(SESSION_WORKER, threadCount, this.localHandlers)
    this.queues = this.pool.getWorkers().map((worker) => ({ worker, tasks: [] }))
    signal.addEventListener('abort', this.onAbort)
  }

  submitTask(pipeline: BoundPipeline, split: Split, options: TaskOptions): TaskHandle {
    const task = new RemoteTask(this.submittedCount++, pipeline, split, options)
    if (this.failure !== undefined) task.fail(this.failure)
    this.unsentTasks.push(task)
    this.dispatchTasks()
    return task
  }

  async close(): Promise<void> {
    this.signal.removeEventListener('abort', this.onAbort)
    // After an abort the caller may still hold a batch that lies in a worker's buffer.
    const isReusable =
      this.failure === undefined && this.queues.every(({ tasks }) => tasks.every((task) => task.isDone))
    for (const { worker } of this.queues.splice(0))
      if (worker.thread !== undefined) worker.call('releasePipeline', undefined).result.catch(() => {})
    if (isReusable) this.pool.release()
    else void this.pool.terminate()
    await this.localHandlers?.releasePipeline()
  }

  private readonly onAbort = (): void => this.fail(this.signal.reason)

  private dispatchTasks(): void {
    this.unsentTasks = this.unsentTasks.filter((task) => !task.isDone)
    for (const queue of this.queues) queue.tasks = queue.tasks.filter((task) => !task.isDone)
    for (const queue of this.queues) {
      if (queue.tasks.length === 0) this.sendTask(queue, this.stealTask(queue) ?? this.unsentTasks.shift())
    }
    for (const queue of this.queues) {
      const hasCapacity = queue.worker.thread !== undefined && queue.tasks.length < MAX_TASKS_PER_THREAD
      if (hasCapacity) this.sendTask(queue, this.unsentTasks.shift())
    }
  }

  /** The main thread may also take a thread's first task, since that thread may still be starting. */
  private stealTask(thief: WorkerQueue): RemoteTask | undefined {
    const candidates = this.queues.flatMap(({ tasks }) => tasks.slice(thief.worker.thread === undefined ? 0 : 1))
    const stolen = candidates.sort((a, b) => a.sequenceNumber - b.sequenceNumber).find((task) => task.revoke())
    for (const queue of this.queues) queue.tasks = queue.tasks.filter((task) => task !== stolen)
    return stolen
  }

  private sendTask(queue: WorkerQueue, task: RemoteTask | undefined): void {
    if (task === undefined) return
    queue.tasks.push(task)
    task.send(queue.worker, queue.lastPipeline !== task.pipeline).then(
      () => this.dispatchTasks(),
      (error) => this.fail(error),
    )
    queue.lastPipeline = task.pipeline
  }

  private fail(error: unknown): void {
    this.failure ??= error
    for (const task of [...this.unsentTasks, ...this.queues.flatMap(({ tasks }) => tasks)]) task.fail(this.failure)
  }
}

/** The main thread's side of one task. */
class RemoteTask implements TaskHandle {
  /** Whether no more events will arrive. */
  isDone = false
  private sent?: { call: RemoteCall<TaskResult | undefined>; claimFlag: Int32Array }
  private readonly events: TaskEvent[] = []
  private readonly condition = new Condition()
  private borrowedEvent?: TaskEvent
  private failure?: unknown

  constructor(
    readonly sequenceNumber: number,
    readonly pipeline: BoundPipeline,
    private readonly split: Split,
    private readonly options: TaskOptions,
  ) {}

  /** Resolves when the worker has finished or skipped the task. */
  async send(worker: PoolWorker, includesPipeline: boolean): Promise<void> {
    const { pipeline, split, options } = this
    const claimFlag = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT))
    const request: TaskRequest = { pipeline: includesPipeline ? pipeline : undefined, split, options, claimFlag }
    const call = worker.call<TaskResult | undefined, TaskEvent>('runTask', request, (event) => this.addEvent(event))
    this.sent = { call, claimFlag }
    const result = await call.result
    if (result !== undefined) this.addEvent({ kind: 'done', result })
  }

  /** False if a worker has started the task. */
  revoke(): boolean {
    if (this.sent !== undefined && !claimTask(this.sent.claimFlag)) return false
    this.sent = undefined
    return true
  }

  async nextEvent(): Promise<TaskEvent> {
    this.releaseEvent(this.borrowedEvent)
    await this.condition.waitUntil(() => this.events.length > 0 || this.isDone)
    this.borrowedEvent = this.events.shift()
    if (this.failure !== undefined || this.borrowedEvent === undefined) throw this.failure
    return this.borrowedEvent
  }

  async cancel(): Promise<void> {
    this.isDone ||= this.revoke()
    this.sent?.call.cancel()
    await this.condition.waitUntil(() => this.isDone)
    // After a failure the workers are terminated, and the borrowed chunk must stay intact.
    if (this.failure !== undefined) return
    for (const event of [this.borrowedEvent, ...this.events.splice(0)]) this.releaseEvent(event)
    this.borrowedEvent = undefined
  }

  fail(error: unknown): void {
    this.failure = error
    this.isDone = true
    this.condition.notify()
  }

  private addEvent(event: TaskEvent): void {
    this.events.push(event)
    this.isDone ||= event.kind === 'done'
    this.condition.notify()
  }

  private releaseEvent(event: TaskEvent | undefined): void {
    if (event?.kind !== 'chunk') return
    releaseChunkBuffer(event.chunk.bytes)
    this.sent?.call.acknowledgeEvent()
  }
}
