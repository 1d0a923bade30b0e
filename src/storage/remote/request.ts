import { type ClientRequest, request as httpRequest, IncomingMessage, type OutgoingHttpHeaders } from 'node:http'
import { request as httpsRequest } from 'node:https'
import type { Readable } from 'node:stream'
import { finished } from 'node:stream/promises'
import { releaseBuffer } from '../../compression/release.js'
import { createTimeoutError, getTimeoutMs, isTransientStatus, TransientError } from './retry.js'

export interface RequestOptions {
  method?: string
  headers?: OutgoingHttpHeaders
  signal?: AbortSignal
}

export interface PendingRequest {
  request: ClientRequest
  response: Promise<IncomingMessage>
  /** Whether `response` has settled. */
  isSettled: boolean
}

/** Starts a request whose body the caller writes. `fetch` would fail on the `100 Continue` that DataNodes send unrequested. */
export function startRequest(url: URL, options: RequestOptions): PendingRequest {
  const headers = { 'user-agent': 'marquetry', ...options.headers }
  const request = (url.protocol === 'https:' ? httpsRequest : httpRequest)(url, { ...options, headers })
  const response = new Promise<IncomingMessage>((resolve, reject) =>
    request.on('response', resolve).on('error', reject),
  )
  const pendingRequest = { request, response, isSettled: false }
  const markSettled = (): void => {
    pendingRequest.isSettled = true
  }
  response.then(markSettled, markSettled)
  return pendingRequest
}

/** Sends more of the body. False if the server has responded or disconnected before the body's end. */
export async function writeBody(pendingRequest: PendingRequest, bytes: Uint8Array): Promise<boolean> {
  if (pendingRequest.isSettled) return false
  const { request } = pendingRequest
  const written = new Promise<boolean>((resolve) => {
    const settle = (isSent: boolean): void => {
      request.off('close', interrupt).off('response', interrupt)
      resolve(isSent)
    }
    const interrupt = (): void => settle(false)
    request.on('close', interrupt).on('response', interrupt)
    request.write(bytes, (error) => settle(!error))
  })
  return withIdleTimeout(written, request)
}

/** Sends a request without a body, and waits for the response's headers. */
export function sendRequest(url: URL, options: RequestOptions): Promise<IncomingMessage> {
  const { request, response } = startRequest(url, options)
  return withIdleTimeout(response, request.end())
}

/** The timeout runs only while the promise is awaited, so that a slow consumer does not trigger it. */
export async function withIdleTimeout<T>(promise: Promise<T>, connection: { destroy(): unknown }): Promise<T> {
  let timer: NodeJS.Timeout | undefined
  const timeout = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      reject(createTimeoutError())
      connection.destroy()
    }, getTimeoutMs())
  })
  try {
    return await Promise.race([promise, timeout])
  } finally {
    clearTimeout(timer)
  }
}

export async function* readChunks(body: Readable): AsyncGenerator<Buffer> {
  const chunks = body[Symbol.asyncIterator]()
  try {
    for (;;) {
      const { done, value } = await withIdleTimeout(chunks.next(), body)
      if (done) return
      yield value
    }
  } finally {
    body.destroy()
  }
}

/**
 * Like `readChunks`, for a synchronous callback that retains no chunk. That saves each chunk a copy, a timer and several
 * promises, and lets it be freed at once.
 */
export async function forEachChunk(body: Readable, onChunk: (chunk: Buffer) => void): Promise<void> {
  let timer: NodeJS.Timeout | undefined
  const socket = body instanceof IncomingMessage ? body.socket : undefined
  // The HTTP parser listens first, so it is done with a packet, and so is the callback unless some of the body is still buffered.
  const releasePacket = (packet: Buffer): void => {
    if (body.readableLength === 0 && !(body as IncomingMessage).complete) releaseBuffer(packet)
  }
  socket?.on('data', releasePacket)
  try {
    await new Promise<void>((resolve, reject) => {
      timer = setTimeout(() => reject(createTimeoutError()), getTimeoutMs())
      finished(body).then(resolve, reject)
      body.on('data', (chunk) => {
        timer?.refresh()
        try {
          if (!body.destroyed) onChunk(chunk)
          if (socket) releaseBuffer(chunk)
        } catch (error) {
          reject(error)
          body.destroy()
        }
      })
    })
  } finally {
    clearTimeout(timer)
    timer = undefined
    socket?.off('data', releasePacket)
    body.destroy()
  }
}

export async function readBodyText(response: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = []
  await forEachChunk(response, (chunk) => chunks.push(Buffer.from(chunk)))
  return Buffer.concat(chunks).toString()
}

export function isRedirect(response: IncomingMessage): boolean {
  return [301, 302, 303, 307, 308].includes(response.statusCode ?? 0) && response.headers.location !== undefined
}

/** The error for a response that has only a status. */
export function createStatusError(response: IncomingMessage): Error {
  const reason = `the server responded with ${response.statusCode} ${response.statusMessage}`.trim()
  if (!isTransientStatus(response.statusCode ?? 0)) return new Error(reason)
  return new TransientError(reason, Number(response.headers['retry-after']) * 1000 || 0)
}
