import { type ClientHttp2Session, connect, constants, type IncomingHttpHeaders } from 'node:http2'
import type { Endpoint } from './options.js'

/** Vespa Cloud ends a connection at 45 s of age, or after 30 s idle. */
const MAX_CONNECTION_AGE_MS = 25_000
/** The fraction of the timeout that is added, so that the server can send its own 504. */
const TIMEOUT_MARGIN = 0.1
const WATCHDOG_INTERVAL_MS = 250
const SESSION_MEGABYTES = 1024
const MAX_MESSAGE_BYTES = 2 ** 16

export type Response =
  | { kind: 'responded'; status: number; headers: IncomingHttpHeaders; text: string }
  /** `unsent`: no connection was made. `declined`: the server says that it did not start on it. `lost`: the outcome is unknown. */
  | { kind: 'unsent' | 'declined' | 'lost'; text: string }

interface Connection {
  session: ClientHttp2Session
  openedAt: number
  isConnected: boolean
  /** The last stream that a GOAWAY acknowledges. */
  lastStreamId: number
  pendingCount: number
  /** Watchdog ticks since the last response, while a request was pending. */
  idleTickCount: number
  lastError?: Error
}

/** A few HTTP/2 connections, used round-robin. Each is replaced when it is old or the server closes it. */
export class ConnectionPool {
  private readonly activeConnections: (Connection | undefined)[] = []
  private readonly openConnections = new Set<Connection>()
  private readonly watchdog = setInterval(() => this.checkConnections(), WATCHDOG_INTERVAL_MS)
  private nextIndex = 0
  /** Whether the server has ever sent its HTTP/2 settings, which it does before it reads any request. */
  private hasReceivedSettings = false

  constructor(private readonly endpoint: Endpoint) {}

  /** Calls `onResponse` once, and never before returning. */
  request(method: string, path: string, body: Buffer | undefined, onResponse: (response: Response) => void): void {
    const { token } = this.endpoint
    const connection = this.acquireConnection()
    const requestHeaders: Record<string, string> = { ':method': method, ':path': path }
    if (body !== undefined) requestHeaders['content-type'] = 'application/json'
    if (token !== undefined) requestHeaders.authorization = `Bearer ${token}`
    const stream = connection.session.request(requestHeaders, { endStream: body === undefined })
    let headers: IncomingHttpHeaders | undefined
    let lastError: Error | undefined
    let text = ''
    connection.pendingCount++
    stream.on('response', (responseHeaders) => {
      headers = responseHeaders
      if (responseHeaders[':status'] === constants.HTTP_STATUS_OK) return
      stream.setEncoding('utf8').on('data', (chunk: string) => {
        if (text.length < MAX_MESSAGE_BYTES) text += chunk
      })
    })
    stream.on('error', (error) => {
      lastError = error
    })
    stream.on('close', () => {
      connection.pendingCount--
      if (headers !== undefined) {
        connection.idleTickCount = 0
        return onResponse({ kind: 'responded', status: Number(headers[':status']), headers, text })
      }
      const isDeclined =
        stream.rstCode === constants.NGHTTP2_REFUSED_STREAM || (stream.id ?? 0) > connection.lastStreamId
      const kind = !(connection.isConnected && this.hasReceivedSettings) ? 'unsent' : isDeclined ? 'declined' : 'lost'
      const cause = connection.lastError ?? (lastError?.cause as Error | undefined) ?? lastError
      onResponse({
        kind,
        text: cause?.message.trim() || (cause as NodeJS.ErrnoException)?.code || 'the connection was closed',
      })
    })
    stream.resume()
    if (body !== undefined) stream.end(body)
  }

  close(): void {
    clearInterval(this.watchdog)
    for (const { session } of this.openConnections) session.destroy()
  }

  private acquireConnection(): Connection {
    this.nextIndex = (this.nextIndex + 1) % this.endpoint.connections
    const connection = this.activeConnections[this.nextIndex]
    if (connection !== undefined && !connection.session.closed && !connection.session.destroyed) return connection
    const newConnection = this.openConnection()
    this.activeConnections[this.nextIndex] = newConnection
    return newConnection
  }

  private openConnection(): Connection {
    const { origin, tls } = this.endpoint
    const session = connect(origin, { ...tls, maxSessionMemory: SESSION_MEGABYTES, settings: { enablePush: false } })
    const connection: Connection = {
      session,
      openedAt: performance.now(),
      isConnected: false,
      lastStreamId: Infinity,
      pendingCount: 0,
      idleTickCount: 0,
    }
    this.openConnections.add(connection)
    session.on('connect', () => {
      connection.isConnected = true
    })
    session.on('remoteSettings', () => {
      this.hasReceivedSettings = true
    })
    session.on('goaway', (_, lastStreamId) => {
      connection.lastStreamId = lastStreamId
    })
    session.on('error', (error) => {
      connection.lastError ??= error
    })
    session.on('close', () => this.openConnections.delete(connection))
    return connection
  }

  /** One timer for all costs less than one for each request. A stalled request ends up alone on a replaced connection. */
  private checkConnections(): void {
    const { timeoutMs } = this.endpoint
    for (const connection of this.openConnections) {
      connection.idleTickCount = connection.pendingCount > 0 ? connection.idleTickCount + 1 : 0
      if ((connection.idleTickCount - 1) * WATCHDOG_INTERVAL_MS > timeoutMs * (1 + TIMEOUT_MARGIN)) {
        connection.lastError = new Error(`no response arrived within ${timeoutMs / 1000} s`)
        connection.session.destroy()
      } else if (performance.now() - connection.openedAt > MAX_CONNECTION_AGE_MS) {
        const index = this.activeConnections.indexOf(connection)
        if (index >= 0) this.activeConnections[index] = undefined
        if (connection.pendingCount === 0) connection.session.close()
      }
    }
  }
}
