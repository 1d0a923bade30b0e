import { type PoolWorker, WorkerPool, type WorkerScript } from '../../execution/workers/pool.js'
import { MarquetryError } from '../../job/error.js'
import type { OperationRequest, ThreadSettings } from './messages.js'
import type { OPERATIONS, OperationName } from './operations.js'

/** Concurrent operations per thread. Short ones run between the batches of a long one, and never queue behind it. */
const MAX_ACTIVE = { short: 4, long: 1 }
const MAX_SHORT_BYTES = 2 ** 19
/** The thread of an operation that has not stopped this long after its cancellation is terminated. */
const CANCEL_TIMEOUT_MS = 10_000
const SERVER_WORKER: WorkerScript = { fileName: 'server-thread.cjs', resourceLimits: { maxYoungGenerationSizeMb: 16 } }

type SizeClass = keyof typeof MAX_ACTIVE
type Operation<N extends OperationName> = (typeof OPERATIONS)[N]

export interface RunOptions {
  signal?: AbortSignal
  /** The size of the input, if it is known. */
  bodyBytes?: number
  write?(bytes: Uint8Array): Promise<void>
}

interface Assignment {
  worker: PoolWorker
  sizeClass: SizeClass
  threadCount: number
  /** False while the operation waits for its client, during which it does not count toward `MAX_ACTIVE`. */
  isActive: boolean
}

/** Admission control for the service's workers. Each runs whole jobs, which keeps parsing off the event loop. */
export class ThreadScheduler {
  private readonly pool: WorkerPool
  private readonly assignments = new Set<Assignment>()
  private readonly queues: Record<SizeClass, Set<(assignment: Assignment) => void>> = {
    short: new Set(),
    long: new Set(),
  }

  constructor(
    private readonly threadCount: number,
    private readonly settings: ThreadSettings,
  ) {
    this.pool = new WorkerPool(SERVER_WORKER, threadCount)
  }

  /** Settles only when no thread uses the operation's files. One that finished before its cancellation succeeds. */
  run<N extends OperationName>(
    name: N,
    argument: Parameters<Operation<N>>[0],
    options: RunOptions = {},
  ): ReturnType<Operation<N>> {
    const { signal, bodyBytes = Infinity } = options
    const queue = this.queues[bodyBytes <= MAX_SHORT_BYTES ? 'short' : 'long']
    return new Promise<unknown>((resolve, reject) => {
      signal?.throwIfAborted()
      const dequeue = (): void => void (queue.delete(start) && reject(signal?.reason))
      const start = (assignment: Assignment): void => {
        signal?.removeEventListener('abort', dequeue)
        resolve(this.callWorker(assignment, name, argument, options))
      }
      signal?.addEventListener('abort', dequeue)
      queue.add(start)
      this.dispatch()
    }) as ReturnType<Operation<N>>
  }

  close(): Promise<void> {
    return this.pool.terminate()
  }

  private async callWorker(assignment: Assignment, name: string, argument: unknown, options: RunOptions) {
    const { worker, threadCount } = assignment
    const { signal } = options
    const request: OperationRequest = { name, argument, settings: { ...this.settings, threads: threadCount } }
    const call = worker.call<unknown, Uint8Array>('runOperation', request, (bytes) => {
      assignment.isActive = false
      void options.write?.(bytes).then(() => {
        assignment.isActive = true
        call.acknowledgeEvent()
      })
      this.dispatch()
    })
    let timeout: NodeJS.Timeout | undefined
    const cancel = (): void => {
      call.cancel()
      timeout = setTimeout(() => void worker.terminate(), CANCEL_TIMEOUT_MS)
    }
    signal?.addEventListener('abort', cancel)
    try {
      return await call.result
    } catch (error) {
      signal?.throwIfAborted()
      // The thread is replaced, so the client may retry.
      throw error === worker.failure ? new MarquetryError('io', MarquetryError.from(error).reason) : error
    } finally {
      clearTimeout(timeout)
      signal?.removeEventListener('abort', cancel)
      this.assignments.delete(assignment)
      this.dispatch()
    }
  }

  private dispatch(): void {
    for (const sizeClass of ['short', 'long'] as const) {
      for (const start of this.queues[sizeClass]) {
        const usesAllCores = sizeClass === 'long' && this.hasSingleLongOperation()
        // Always the same worker, so that only one worker keeps a pool of its own.
        const worker = usesAllCores ? this.pool.getWorkers().at(0) : this.findLeastLoadedWorker(sizeClass)
        if (worker === undefined) break
        const assignment = { worker, sizeClass, threadCount: usesAllCores ? this.threadCount : 1, isActive: true }
        this.queues[sizeClass].delete(start)
        this.assignments.add(assignment)
        start(assignment)
      }
    }
  }

  private hasSingleLongOperation(): boolean {
    return this.queues.long.size === 1 && ![...this.assignments].some(({ sizeClass }) => sizeClass === 'long')
  }

  /** Undefined if no worker has capacity. */
  private findLeastLoadedWorker(sizeClass: SizeClass): PoolWorker | undefined {
    const loads = new Map(this.pool.getWorkers().map((worker) => [worker, { worker, short: 0, long: 0 }]))
    for (const assignment of this.assignments) {
      const load = loads.get(assignment.worker)
      if (load !== undefined && assignment.isActive) load[assignment.sizeClass]++
    }
    const available = [...loads.values()].filter((load) => load[sizeClass] < MAX_ACTIVE[sizeClass])
    return available.sort((a, b) => a.long - b.long || a.short - b.short).at(0)?.worker
  }
}
