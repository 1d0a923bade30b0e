import { Client, credentials, Metadata, type ServiceError } from '@grpc/grpc-js'
import { decodeMessage, encodeMessage, type MessageType } from '../../../formats/orc/protobuf.js'
import type { Address } from './address.js'
import { METHODS, type Method, type Request, type Response, SERVICE } from './protocol.js'

const OPTIONS = {
  'grpc.max_receive_message_length': -1,
  'grpc.max_reconnect_backoff_ms': 5000,
  // Without pings, a connection that a firewall has dropped in silence looks like a slow job.
  'grpc.keepalive_time_ms': 300_000,
  'grpc.enable_channelz': 0,
  'grpc.service_config_disable_resolution': 1,
  'grpc.use_local_subchannel_pool': 1,
}

export function isServiceError(error: unknown): error is ServiceError {
  return error instanceof Error && 'details' in error && 'metadata' in error
}

/** The gRPC calls of one session. They fail with a `ServiceError`, and an abort cancels them. */
export class Channel {
  private readonly client: Client
  private readonly metadata = new Metadata()
  private readonly session: Request<'ReleaseSession'>

  constructor({ target, tls, user, userAgent = 'marquetry', headers }: Address) {
    const security = tls ? credentials.createSsl() : credentials.createInsecure()
    this.client = new Client(`dns:${target}`, security, { ...OPTIONS, 'grpc.primary_user_agent': userAgent })
    for (const [name, value] of headers) this.metadata.set(name, value)
    this.session = { sessionId: crypto.randomUUID(), userContext: { userId: user } }
  }

  /** For a method with one response. On the wire, one request is the same as a stream of one. */
  call<M extends Method>(method: M, requests: Request<M>[], signal: AbortSignal): Promise<Response<M>> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted()
      const cancel = (): void => call.cancel()
      const call = this.client.makeClientStreamRequest(...this.coding(method), this.metadata, (error, response) => {
        signal.removeEventListener('abort', cancel)
        if (error) reject(error)
        else resolve(response as Response<M>)
      })
      signal.addEventListener('abort', cancel)
      for (const request of requests) call.write(request)
      call.end()
    })
  }

  async *stream<M extends Method>(method: M, request: Request<M>, signal: AbortSignal): AsyncGenerator<Response<M>> {
    signal.throwIfAborted()
    const call = this.client.makeServerStreamRequest(...this.coding(method), request, this.metadata)
    // Cancelling is itself an error, which may come when nothing reads the stream any more.
    call.on('error', () => {})
    const cancel = (): void => call.cancel()
    signal.addEventListener('abort', cancel)
    try {
      yield* call
    } finally {
      signal.removeEventListener('abort', cancel)
      cancel()
    }
  }

  close(): void {
    this.client.close()
  }

  private coding<M extends Method>(
    method: M,
  ): [path: string, encode: (request: Request<M>) => Buffer, decode: (bytes: Buffer) => Response<M>] {
    const { request, response }: { request: MessageType; response: MessageType } = METHODS[method]
    return [
      SERVICE + method,
      (message) => Buffer.from(encodeMessage(request, { ...this.session, ...message } as never)),
      (bytes) => decodeMessage(response, bytes, 'response') as Response<M>,
    ]
  }
}
