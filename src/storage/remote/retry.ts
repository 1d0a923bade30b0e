import { setTimeout as sleep } from 'node:timers/promises'
import { MarquetryError } from '../../job/error.js'

const INITIAL_BACKOFF_MS = 100
const MAX_BACKOFF_MS = 10_000
const TRANSIENT_STATUSES = new Set([408, 429, 500, 502, 503, 504])
const NETWORK_ERRORS = new Map([
  ['ECONNRESET', 'the connection was reset'],
  ['ECONNABORTED', 'the connection was reset'],
  ['EPIPE', 'the connection was reset'],
  ['ERR_STREAM_PREMATURE_CLOSE', 'the connection was reset'],
  ['ERR_STREAM_DESTROYED', 'the connection was reset'],
  ['ECONNREFUSED', 'the connection was refused'],
  ['EHOSTUNREACH', 'the server is unreachable'],
  ['ENETUNREACH', 'the server is unreachable'],
  ['EAI_AGAIN', 'the DNS lookup of the server failed'],
  ['ETIMEDOUT', 'the request timed out'],
  ['TimeoutError', 'the request timed out'],
])

/** `file` names the request's subject in error messages, and contains no secret. */
export interface RequestContext {
  file: string
  signal?: AbortSignal
}

/** An error after which a retry may succeed. `retryAfterMs` is the server's Retry-After. */
export class TransientError extends Error {
  constructor(
    reason: string,
    readonly retryAfterMs = 0,
  ) {
    super(reason)
  }
}

export function createTimeoutError(): TransientError {
  return new TransientError(
    `the server sent nothing for ${getTimeoutMs() / 1000} s (MARQUETRY_TIMEOUT sets the timeout)`,
  )
}

export function isTransientStatus(status: number): boolean {
  return TRANSIENT_STATUSES.has(status)
}

/** The idle timeout of a connection. */
export function getTimeoutMs(): number {
  return Math.min(readNumberSetting('MARQUETRY_TIMEOUT', 30) * 1000, 2 ** 31 - 1) || 2 ** 31 - 1
}

/** Counts the failures of one operation, and applies exponential backoff. */
export class RetryPolicy {
  private failureCount = 0

  constructor(private readonly context: RequestContext) {}

  /** To be called when bytes have been transferred. */
  resetFailures(): void {
    this.failureCount = 0
  }

  /** Waits for the next attempt, or throws if the error is permanent or the retries are exhausted. */
  async waitOrThrow(error: unknown): Promise<void> {
    const { file, signal } = this.context
    if (signal?.aborted) throw createAbortError()
    const transient = toTransientError(error)
    if (transient === undefined) throw toPermanentError(error, file)
    if (++this.failureCount > readNumberSetting('MARQUETRY_RETRIES', 6)) {
      const attemptsText = this.failureCount > 1 ? `; failed after ${this.failureCount} attempts` : ''
      throw new MarquetryError('io', transient.message + attemptsText, { file })
    }
    const backoffMs = INITIAL_BACKOFF_MS * 2 ** (this.failureCount - 1) * (0.5 + Math.random())
    await sleep(Math.min(Math.max(backoffMs, transient.retryAfterMs), MAX_BACKOFF_MS), undefined, { signal }).catch(
      () => {
        throw createAbortError()
      },
    )
  }
}

/** With `isRetry`, an earlier attempt may have taken effect although its response was lost. */
export async function withRetries<T>(context: RequestContext, attempt: (isRetry: boolean) => Promise<T>): Promise<T> {
  const retryPolicy = new RetryPolicy(context)
  for (let isRetry = false; ; isRetry = true) {
    try {
      context.signal?.throwIfAborted()
      return await attempt(isRetry)
    } catch (error) {
      await retryPolicy.waitOrThrow(error)
    }
  }
}

export function toTransientError(error: unknown): TransientError | undefined {
  if (error instanceof TransientError) return error
  const { code = '', name } = error as NodeJS.ErrnoException
  const reason = NETWORK_ERRORS.get(code) ?? NETWORK_ERRORS.get(name)
  return reason === undefined ? undefined : new TransientError(reason)
}

/** The cause is not kept: errors of HTTP clients carry their request, and so its credentials. */
function toPermanentError(error: unknown, file: string): MarquetryError {
  if (error instanceof MarquetryError) return error
  const { code = '', message } = error as NodeJS.ErrnoException
  if (code === 'ENOTFOUND') return new MarquetryError('io', 'the host name cannot be resolved', { file })
  const hint = /CERT|SIGNATURE/.test(code) ? '; NODE_EXTRA_CA_CERTS names a file of certificates to trust' : ''
  return new MarquetryError('io', message.trim().split('\n')[0] + hint, { file })
}

function createAbortError(): MarquetryError {
  return new MarquetryError('aborted', 'the job was cancelled')
}

function readNumberSetting(name: string, defaultValue: number): number {
  const value = Number(process.env[name] || defaultValue)
  if (value >= 0) return value
  throw new MarquetryError('usage', `${name} takes a number, not ${JSON.stringify(process.env[name])}`)
}
