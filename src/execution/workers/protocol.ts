import type { ErrorData } from '../../job/error.js'

export interface WorkerData {
  /** The compiled kernels, so that all threads share one copy of the machine code. */
  kernelModule: object
}

export type WorkerRequest = { callId: number } & (
  | { kind: 'call'; method: string; argument: unknown }
  | { kind: 'cancel' }
  /** The caller has consumed an event. */
  | { kind: 'acknowledge' }
)

export type WorkerResponse = { callId: number } & (
  | { kind: 'event'; event: unknown }
  | { kind: 'result'; result: unknown }
  | { kind: 'error'; error: ErrorData }
)
