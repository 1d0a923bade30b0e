import { type MessagePort, parentPort, workerData } from 'node:worker_threads'
import { MarquetryError } from '../../job/error.js'
import { setKernelModule } from '../../kernels/module.js'
import { Condition } from '../condition.js'
import type { WorkerData, WorkerRequest, WorkerResponse } from './protocol.js'

/** The worker's side of one call. */
export interface CallContext {
  signal: AbortSignal
  sendEvent(event: unknown, transferList?: ArrayBuffer[]): void
  /** For backpressure: tests `isSatisfied` again after each acknowledgement, and returns early if the call is cancelled. */
  waitUntil(isSatisfied: (unacknowledgedCount: number) => boolean): Promise<void>
}

/** The methods that a worker serves. Arguments and results cross by structured clone. Calls may overlap. */
export type CallHandlers = Record<string, (argument: never, call: CallContext) => Promise<unknown>>

class ActiveCall {
  readonly controller = new AbortController()
  readonly condition = new Condition()
  unacknowledgedCount = 0

  cancel(): void {
    this.controller.abort()
    this.condition.notify()
  }

  acknowledge(): void {
    this.unacknowledgedCount--
    this.condition.notify()
  }
}

/** The body of a worker script. */
export function serveParentThread(handlers: CallHandlers): void {
  setKernelModule((workerData as WorkerData).kernelModule)
  serveCalls(parentPort as MessagePort, handlers)
}

export function serveCalls(port: MessagePort, handlers: CallHandlers): void {
  const calls = new Map<number, ActiveCall>()
  const send = (response: WorkerResponse, transferList?: ArrayBuffer[]): void =>
    port.postMessage(response, transferList)

  async function runCall(callId: number, method: string, argument: unknown): Promise<void> {
    const call = new ActiveCall()
    const { signal } = call.controller
    calls.set(callId, call)
    try {
      const result = await handlers[method](argument as never, {
        signal,
        sendEvent(event, transferList) {
          call.unacknowledgedCount++
          send({ callId, kind: 'event', event }, transferList)
        },
        waitUntil: (isSatisfied) =>
          call.condition.waitUntil(() => signal.aborted || isSatisfied(call.unacknowledgedCount)),
      })
      send({ callId, kind: 'result', result })
    } catch (error) {
      send({ callId, kind: 'error', error: MarquetryError.from(error).toData() })
    } finally {
      calls.delete(callId)
    }
  }

  port.on('message', (request: WorkerRequest) => {
    if (request.kind === 'call') void runCall(request.callId, request.method, request.argument)
    else calls.get(request.callId)?.[request.kind]()
  })
  port.on('close', () => {
    for (const call of calls.values()) call.cancel()
  })
}
