import { MarquetryError } from '../../job/error.js'
import { addCount, type Counts } from '../../job/report.js'
import { ConnectionPool, type Response } from './connections.js'
import { buildRequestPath, isIdempotent, METHODS, type Operation } from './operation.js'
import type { Endpoint } from './options.js'
import { Throttle } from './throttle.js'

const MAX_ATTEMPTS = 10
/** An endpoint that has never responded is more likely mistyped than restarting. */
const MAX_INITIAL_ATTEMPTS = 3
const INITIAL_BACKOFF_MS = 20
const MAX_BACKOFF_MS = 5000
/** The queue's capacity beyond the requests in flight, so that other ids can overtake one that is blocked. */
const MAX_QUEUED_OPERATIONS = 2048
const MAX_QUEUED_BYTES = 32 * 2 ** 20
const MAX_MESSAGE_LENGTH = 500

const OVERLOAD_STATUSES = [429, 503]
const INDETERMINATE_STATUSES = [500, 502, 504]
/** These statuses would fail every document. */
const FATAL_STATUS_ADVICE: Record<number, string> = {
  401: 'check --cert and --key, or the token',
  403: 'check --cert and --key, or the token',
  404: 'check that --endpoint is a container with the document API',
  507: 'the cluster is out of disk or memory',
}

interface PendingOperation {
  operation: Operation
  /** Failed attempts, and responses that signalled overload. */
  failureCount: number
  overloadCount: number
  /** Whether an attempt ended without telling if it took effect. */
  mayBeApplied: boolean
  /** The next operation on the same document, and the next in the queue. */
  nextForDocument: PendingOperation | undefined
  next: PendingOperation | undefined
}

/** Sends operations to `/document/v1`. Each ends as accepted or rejected, unless the whole feed stops. */
export class Feeder {
  acceptedCount = 0
  acceptedBytes = 0
  /** Added, and neither accepted nor rejected. */
  pendingCount = 0
  readonly counts: Counts = {}
  private readonly connections: ConnectionPool
  private readonly throttle: Throttle
  /** For each document with a pending operation, the last one added. */
  private readonly lastByDocument = new Map<string, PendingOperation>()
  private readonly backoffTimers = new Set<NodeJS.Timeout>()
  private head?: PendingOperation
  private tail?: PendingOperation
  private pendingBytes = 0
  /** Includes those in backoff, which throttles the feed while a server stays overloaded. */
  private inFlightCount = 0
  private hasResponded = false
  /** The time of the first overload response since an operation last completed. */
  private overloadedSince?: number
  private failure?: unknown
  private notifyWaiter?: () => void

  /** An exception from `reject` stops the feed. */
  constructor(
    private readonly endpoint: Endpoint,
    private readonly reject: (operation: Operation, reason: string) => void,
  ) {
    this.connections = new ConnectionPool(endpoint)
    this.throttle = new Throttle(endpoint.maxInFlight)
  }

  get isFull(): boolean {
    const isAtCapacity =
      this.pendingCount >= MAX_QUEUED_OPERATIONS + this.endpoint.maxInFlight || this.pendingBytes >= MAX_QUEUED_BYTES
    return isAtCapacity || this.failure !== undefined
  }

  addOperation(operation: Operation): void {
    const pending: PendingOperation = {
      operation,
      failureCount: 0,
      overloadCount: 0,
      mayBeApplied: false,
      nextForDocument: undefined,
      next: undefined,
    }
    const predecessor = this.lastByDocument.get(operation.id)
    this.lastByDocument.set(operation.id, pending)
    this.pendingCount++
    this.pendingBytes += operation.body?.length ?? 0
    if (predecessor === undefined) this.enqueue(pending)
    else predecessor.nextForDocument = pending
    this.sendQueued()
  }

  /** Waits until the queue is half empty, so that the caller does not resume for each operation. */
  waitForCapacity(): Promise<void> {
    return this.waitUntil(
      () =>
        this.pendingCount <= MAX_QUEUED_OPERATIONS / 2 + this.endpoint.maxInFlight &&
        this.pendingBytes <= MAX_QUEUED_BYTES / 2,
    )
  }

  drain(): Promise<void> {
    return this.waitUntil(() => this.pendingCount === 0)
  }

  /** Closes the connections, and rejects a pending wait with the reason. */
  stop(reason: unknown): void {
    this.failure ??= reason
    for (const timer of this.backoffTimers) clearTimeout(timer)
    this.connections.close()
    this.notifyWaiter?.()
  }

  private waitUntil(isReady: () => boolean): Promise<void> {
    return new Promise((resolve, rejectPromise) => {
      this.notifyWaiter = () => {
        if (this.failure === undefined && !isReady()) return
        this.notifyWaiter = undefined
        if (this.failure === undefined) resolve()
        else rejectPromise(this.failure)
      }
      this.notifyWaiter()
    })
  }

  private enqueue(pending: PendingOperation): void {
    if (this.head === undefined) this.head = pending
    else (this.tail as PendingOperation).next = pending
    this.tail = pending
  }

  private sendQueued(): void {
    while (this.head !== undefined && this.inFlightCount < this.throttle.limit && this.failure === undefined) {
      const pending = this.head
      this.head = pending.next
      pending.next = undefined
      this.inFlightCount++
      this.sendOperation(pending)
    }
  }

  private sendOperation(pending: PendingOperation): void {
    const { operation } = pending
    const sequenceNumber = this.throttle.nextSequenceNumber()
    try {
      this.connections.request(
        METHODS[operation.verb],
        buildRequestPath(operation, this.endpoint),
        operation.body,
        (response) => {
          try {
            if (this.failure === undefined) this.handleResponse(pending, response, sequenceNumber)
          } catch (error) {
            this.stop(error)
          }
        },
      )
    } catch (error) {
      this.stop(
        this.createFatalError(
          `no request could be made (${this.sanitizeMessage((error as Error).message)}); check the certificates`,
        ),
      )
    }
  }

  private handleResponse(pending: PendingOperation, response: Response, sequenceNumber: number): void {
    if (response.kind !== 'responded') {
      if (response.kind === 'declined') this.retryAfterOverload(pending, 'declined every request')
      else this.retryAfterError(pending, response.kind === 'lost', this.sanitizeMessage(response.text))
      return
    }
    const { status, headers } = response
    this.hasResponded = true
    if (status === 200) {
      this.throttle.recordSuccess()
      const isIgnored = headers['x-vespa-ignored-operation'] === 'true'
      if (headers['x-vespa-ignored-fields'] === 'true')
        addCount(this.counts, 'documents from which Vespa dropped fields that its schema lacks', 1)
      this.completeOperation(pending, isIgnored ? 'Vespa ignored it, since no cluster takes this document' : undefined)
    } else if (OVERLOAD_STATUSES.includes(status)) {
      this.throttle.recordOverload(sequenceNumber)
      addCount(this.counts, 'requests sent again because Vespa was busy', 1)
      this.retryAfterOverload(pending, `responded with ${status}`)
    } else {
      const reason = `Vespa responded with ${status}: ${this.sanitizeMessage(extractMessage(response.text))}`
      const advice = FATAL_STATUS_ADVICE[status] ?? (status < 400 ? FATAL_STATUS_ADVICE[404] : undefined)
      if (advice !== undefined) throw this.createFatalError(`${reason}; ${advice}`)
      if (INDETERMINATE_STATUSES.includes(status)) this.retryAfterError(pending, true, reason, true)
      // A condition may be false now precisely because the earlier attempt took effect.
      else if (pending.mayBeApplied)
        this.completeOperation(pending, `${reason}; an earlier attempt with no result may have been applied`)
      else this.completeOperation(pending, reason)
    }
  }

  /** The server has not started the operation, so it is retried for as long as any other completes. */
  private retryAfterOverload(pending: PendingOperation, behaviour: string): void {
    const now = performance.now()
    this.overloadedSince ??= now
    const { timeoutMs } = this.endpoint
    if (now - this.overloadedSince > timeoutMs)
      throw this.createFatalError(`the server ${behaviour} for ${timeoutMs / 1000} s; --timeout raises that limit`)
    this.scheduleRetry(pending, 2 ** pending.overloadCount++)
  }

  private retryAfterError(pending: PendingOperation, mayBeApplied: boolean, reason: string, hasResponse = false): void {
    const isLast = ++pending.failureCount >= (this.hasResponded || mayBeApplied ? MAX_ATTEMPTS : MAX_INITIAL_ATTEMPTS)
    pending.mayBeApplied ||= mayBeApplied
    if (mayBeApplied && !isIdempotent(pending.operation))
      this.completeOperation(pending, `${reason}; the update may have been applied, and is not safe to send twice`)
    else if (isLast && hasResponse)
      this.completeOperation(pending, `${reason}; after ${MAX_ATTEMPTS} attempts it may or may not be applied`)
    else if (isLast)
      throw this.createFatalError(`no response over HTTP/2 after ${pending.failureCount} attempts: ${reason}`)
    else {
      addCount(this.counts, 'requests sent again after an error', 1)
      this.scheduleRetry(pending, INITIAL_BACKOFF_MS * 2 ** (pending.failureCount - 1))
    }
  }

  private scheduleRetry(pending: PendingOperation, milliseconds: number): void {
    const jittered = Math.min(milliseconds, MAX_BACKOFF_MS, this.endpoint.timeoutMs / 20) * (0.5 + Math.random() / 2)
    const timer = setTimeout(() => {
      this.backoffTimers.delete(timer)
      this.sendOperation(pending)
    }, Math.ceil(jittered))
    this.backoffTimers.add(timer)
  }

  private completeOperation(
    { operation, nextForDocument }: PendingOperation,
    rejectionReason: string | undefined,
  ): void {
    const size = operation.body?.length ?? 0
    this.overloadedSince = undefined
    this.inFlightCount--
    this.pendingCount--
    this.pendingBytes -= size
    if (nextForDocument === undefined) this.lastByDocument.delete(operation.id)
    else this.enqueue(nextForDocument)
    if (rejectionReason === undefined) {
      this.acceptedCount++
      this.acceptedBytes += size
    } else this.reject(operation, rejectionReason)
    this.sendQueued()
    this.notifyWaiter?.()
  }

  /** A server, or a proxy before it, may repeat the request's headers in its message. */
  private sanitizeMessage(text: string): string {
    const { token } = this.endpoint
    const redacted = token === undefined ? text : text.replaceAll(token, '[token]')
    return redacted.slice(0, MAX_MESSAGE_LENGTH).replace(/\s+/g, ' ').trim()
  }

  private createFatalError(reason: string): MarquetryError {
    return new MarquetryError('io', reason, { file: this.endpoint.origin })
  }
}

function extractMessage(text: string): string {
  try {
    return String(JSON.parse(text).message ?? text)
  } catch {
    return text || 'no message'
  }
}
