import { availableParallelism } from 'node:os'
import { MessageChannel, type MessagePort, type ResourceLimits, SHARE_ENV, Worker } from 'node:worker_threads'
import { MarquetryError } from '../../job/error.js'
import { getKernelModule } from '../../kernels/module.js'
import { IdleCache } from '../idle-cache.js'
import type { WorkerData, WorkerRequest, WorkerResponse } from './protocol.js'
import { type CallHandlers, serveCalls } from './server.js'

/** A bundle whose body is `serveParentThread`. */
export interface WorkerScript {
  fileName: string
  resourceLimits: ResourceLimits
}

/**
 * The session's worker. Few objects are allocated per row, so a small young generation costs no time and frees the
 * codecs' buffers sooner. An old generation under a gigabyte makes V8 collect it more often.
 */
export const SESSION_WORKER: WorkerScript = {
  fileName: 'worker.cjs',
  resourceLimits: { maxYoungGenerationSizeMb: 3, maxOldGenerationSizeMb: 1000 },
}

export interface RemoteCall<Result> {
  /** It settles only when the handler has returned or the thread has stopped, even after `cancel`. */
  result: Promise<Result>
  cancel(): void
  acknowledgeEvent(): void
}

interface PendingCall {
  resolve(result: never): void
  reject(error: MarquetryError): void
  onEvent?(event: never): void
}

/** Threads whose code is loaded and compiled, waiting for the next pool. */
const idleWorkers = new IdleCache<PoolWorker>(Math.max(2, availableParallelism()), (worker) => void worker.terminate())

/** The threads that one owner (a pipeline, a `{name}` job, the service) has exclusively until `release`. */
export class WorkerPool {
  private workers: PoolWorker[]

  /** With `localHandlers`, the calling thread is the first worker. It has no start-up time. */
  constructor(
    private readonly script: WorkerScript,
    size: number,
    localHandlers?: CallHandlers,
  ) {
    this.workers = Array.from({ length: size }, (_, index) =>
      index === 0 && localHandlers !== undefined ? createLocalWorker(localHandlers) : this.acquireWorker(),
    )
  }

  /** Replaces the threads that have stopped. */
  getWorkers(): readonly PoolWorker[] {
    if (this.workers.some((worker) => worker.failure !== undefined))
      this.workers = this.workers.map((worker) => (worker.failure === undefined ? worker : this.acquireWorker()))
    return this.workers
  }

  /** Offers the threads to later pools. They no longer keep the process alive. */
  release(): void {
    for (const worker of this.workers.splice(0)) {
      worker.thread?.unref()
      if (worker.thread !== undefined && worker.failure === undefined) idleWorkers.put(worker, this.script.fileName)
      else void worker.terminate()
    }
  }

  async terminate(): Promise<void> {
    await Promise.all(this.workers.splice(0).map((worker) => worker.terminate()))
  }

  private acquireWorker(): PoolWorker {
    const { fileName, resourceLimits } = this.script
    const worker =
      idleWorkers.take(fileName) ??
      new PoolWorker(
        new Worker(new URL(fileName, import.meta.url), {
          resourceLimits,
          // A later job must see the environment of its own time, such as new credentials.
          env: SHARE_ENV,
          workerData: { kernelModule: getKernelModule() } satisfies WorkerData,
        }),
      )
    worker.thread?.ref()
    return worker
  }
}

/** The caller's side of one worker. */
export class PoolWorker {
  /** Undefined for the calling thread. */
  readonly thread?: Worker
  /** Set once the thread has stopped. All calls then fail with it. */
  failure?: MarquetryError
  private readonly calls = new Map<number, PendingCall>()
  private nextCallId = 0

  constructor(private readonly port: Worker | MessagePort) {
    port.on('message', (response: WorkerResponse) => this.handleResponse(response))
    if (!(port instanceof Worker)) return
    this.thread = port
    let reason: string | undefined
    port.on('error', (error) => {
      reason = error.message
    })
    port.on('exit', (exitCode) => this.fail(reason ?? `it exited with code ${exitCode}`))
  }

  call<Result, Event = never>(method: string, argument: unknown, onEvent?: (event: Event) => void): RemoteCall<Result> {
    const callId = this.nextCallId++
    const send = (request: WorkerRequest): void => this.port.postMessage(request)
    const result = new Promise<Result>((resolve, reject) => {
      if (this.failure !== undefined) throw this.failure
      send({ callId, kind: 'call', method, argument })
      this.calls.set(callId, { resolve, reject, onEvent })
    })
    const sendIfPending = (kind: 'cancel' | 'acknowledge') => (): void => {
      if (this.calls.has(callId)) send({ callId, kind })
    }
    return { result, cancel: sendIfPending('cancel'), acknowledgeEvent: sendIfPending('acknowledge') }
  }

  async terminate(): Promise<void> {
    if (this.port instanceof Worker) await this.port.terminate()
    else this.port.close()
  }

  private handleResponse(response: WorkerResponse): void {
    const call = this.calls.get(response.callId)
    if (response.kind !== 'event') this.calls.delete(response.callId)
    if (response.kind === 'event') call?.onEvent?.(response.event as never)
    else if (response.kind === 'result') call?.resolve(response.result as never)
    else call?.reject(MarquetryError.fromData(response.error))
  }

  private fail(reason: string): void {
    this.failure = new MarquetryError('internal', `a worker thread stopped: ${reason}`)
    idleWorkers.evict(this)
    for (const call of this.calls.values()) call.reject(this.failure)
    this.calls.clear()
  }
}

function createLocalWorker(handlers: CallHandlers): PoolWorker {
  const { port1, port2 } = new MessageChannel()
  serveCalls(port2, handlers)
  return new PoolWorker(port1)
}
