import { setTimeout as sleep } from 'node:timers/promises'
import { crc32 } from 'node:zlib'
import { type ServiceError, status } from '@grpc/grpc-js'
import { tableFromIPC } from '@uwdata/flechette'
import { decodeMessage } from '../../../formats/orc/protobuf.js'
import { MarquetryError } from '../../../job/error.js'
import type { Address } from './address.js'
import { Channel, isServiceError } from './channel.js'
import { INTERRUPT_OPERATION, type Plan, type Relation, type Request, type Response, STATUS } from './protocol.js'

const CONNECT_TIMEOUT_MS = 30_000
/** For cleanup calls, which must not block the end of a job. */
const CLEANUP_TIMEOUT_MS = 3000
/** The server gives up a detached execution after five minutes. */
const REATTACH_MS = 300_000
const [MIN_BACKOFF_MS, MAX_BACKOFF_MS] = [50, 5000]
const CHUNK_BYTES = 2 ** 18
const MIN_SPARK_VERSION = '4.1'
/** Settings that jobs depend on, and that a cluster's own configuration may have changed. */
const SESSION_SETTINGS = {
  // Otherwise a sum that overflows is null, and an unreadable file counts as empty.
  'spark.sql.ansi.enabled': 'true',
  'spark.sql.files.ignoreCorruptFiles': 'false',
  'spark.sql.files.ignoreMissingFiles': 'false',
  // Results are decoded without an Arrow codec.
  'spark.sql.execution.arrow.compression.codec': 'none',
  // The command of `TRANSFORM … USING` is a named parameter.
  'spark.sql.legacy.parameterSubstitution.constantsOnly': 'false',
}

/** A session on a Spark Connect server. What it uploads and defines is its own, and ends with it. */
export class Session {
  private readonly channel: Channel

  private constructor(private readonly address: Address) {
    this.channel = new Channel(address)
  }

  static async open(address: Address, signal: AbortSignal): Promise<Session> {
    const session = new Session(address)
    try {
      await session.checkServerVersion(signal)
      await session.configure(signal)
      return session
    } catch (error) {
      session.channel.close()
      throw await session.translateError(error, signal)
    }
  }

  /** The first column of a query's rows, as they come. Leaving early interrupts the query. */
  async *queryValues(query: Relation, signal: AbortSignal): AsyncGenerator<string> {
    for await (const { arrowBatch } of this.execute({ root: query }, signal))
      if (arrowBatch?.data) yield* tableFromIPC(new Uint8Array(arrowBatch.data)).getChildAt(0) as Iterable<string>
  }

  async executeCommand(command: Plan['command'], signal: AbortSignal): Promise<void> {
    for await (const _ of this.execute({ command }, signal));
  }

  /** Returns the directory, below a script's working directory, in which the executors will have the artifact. */
  async upload(name: string, bytes: Uint8Array, signal: AbortSignal): Promise<string> {
    const [first, ...rest] = Array.from({ length: Math.ceil(bytes.length / CHUNK_BYTES) }, (_, i) => {
      const data = bytes.subarray(i * CHUNK_BYTES, (i + 1) * CHUNK_BYTES)
      return { data, crc: crc32(data) }
    })
    // The server takes an artifact of one chunk only as a batch.
    const head: Request<'AddArtifacts'> =
      rest.length === 0
        ? { batch: { artifacts: [{ name, data: first }] } }
        : { beginChunk: { name, totalBytes: bytes.length, chunks: rest.length + 1, initialChunk: first } }
    const { artifacts, serverSessionId = '' } = await this.channel
      .call('AddArtifacts', [head, ...rest.map((chunk) => ({ chunk }))], signal)
      .catch(async (error) => Promise.reject(await this.translateError(error, signal)))
    if (!artifacts?.[0].isCrcSuccessful) throw this.createError('an uploaded artifact failed its CRC check')
    return serverSessionId
  }

  /** Never throws. */
  async close(): Promise<void> {
    await this.channel.call('ReleaseSession', [{}], AbortSignal.timeout(CLEANUP_TIMEOUT_MS)).catch(() => {})
    this.channel.close()
  }

  private async checkServerVersion(signal: AbortSignal): Promise<void> {
    const timeout = AbortSignal.timeout(CONNECT_TIMEOUT_MS)
    const { sparkVersion } = await this.channel
      .call('AnalyzePlan', [{ sparkVersion: {} }], AbortSignal.any([signal, timeout]))
      .catch((error) =>
        Promise.reject(timeout.aborted ? this.createError(`no response in ${CONNECT_TIMEOUT_MS / 1000} s`) : error),
      )
    const version = sparkVersion?.version ?? '0'
    if (version.localeCompare(MIN_SPARK_VERSION, 'en', { numeric: true }) < 0)
      throw new MarquetryError(
        'unsupported',
        `--spark needs Spark ${MIN_SPARK_VERSION} or later, and this is ${version}`,
      )
  }

  private async configure(signal: AbortSignal): Promise<void> {
    const pairs = Object.entries(SESSION_SETTINGS).map(([key, value]) => ({ key, value }))
    await this.channel.call('Config', [{ operation: { set: { pairs } } }], signal)
  }

  /** Each response once. The server ends a long stream by itself, and that is picked up as a dropped one is. */
  private async *execute(plan: Plan, signal: AbortSignal): AsyncGenerator<Response<'ExecutePlan'>> {
    const operationId = crypto.randomUUID()
    let lastResponseId: string | undefined
    let [isSent, isComplete] = [false, false]
    let [lostAt, backoffMs] = [Infinity, MIN_BACKOFF_MS]
    try {
      while (!isComplete) {
        const responses = isSent
          ? this.channel.stream('ReattachExecute', { operationId, lastResponseId }, signal)
          : this.channel.stream(
              'ExecutePlan',
              { plan, operationId, options: [{ reattach: { reattachable: 1 } }] },
              signal,
            )
        const isReattaching: boolean = isSent
        isSent = true
        try {
          for await (const response of responses) {
            ;[lostAt, backoffMs] = [Infinity, MIN_BACKOFF_MS]
            lastResponseId = response.responseId
            isComplete ||= response.resultComplete !== undefined
            yield response
          }
          ;[lostAt, backoffMs] = [Infinity, MIN_BACKOFF_MS]
        } catch (error) {
          if (signal.aborted || !isServiceError(error)) throw error
          lostAt = Math.min(lostAt, performance.now())
          // The plan itself may be what the dropped connection lost.
          if (isReattaching && lastResponseId === undefined && error.details.includes('OPERATION_NOT_FOUND'))
            isSent = false
          else if (!isDropped(error) || performance.now() - lostAt > REATTACH_MS) throw error
        }
        if (!isComplete) await sleep(backoffMs, undefined, { signal })
        backoffMs = Math.min(2 * backoffMs, MAX_BACKOFF_MS)
      }
    } catch (error) {
      throw await this.translateError(error, signal)
    } finally {
      const interrupt = [{ type: INTERRUPT_OPERATION, operationId }]
      if (!isComplete)
        await this.channel.call('Interrupt', interrupt, AbortSignal.timeout(CLEANUP_TIMEOUT_MS)).catch(() => {})
    }
  }

  private async translateError(error: unknown, signal: AbortSignal): Promise<unknown> {
    if (signal.aborted) return signal.reason
    if (!isServiceError(error)) return error
    const { code, details } = error
    if (code === status.UNAUTHENTICATED || code === status.PERMISSION_DENIED)
      return this.createError(
        `access was refused (${details}); the token goes in SPARK_CONNECT_AUTHENTICATE_TOKEN`,
        error,
      )
    if (code === status.UNIMPLEMENTED) return this.createError('this is no Spark Connect server', error)
    if (!isDropped(error)) return this.createError(stripStackTrace(await this.fetchErrorMessage(error)), error)
    const hint = /certificate/i.test(details)
      ? 'NODE_EXTRA_CA_CERTS names a certificate to trust'
      : `is Spark Connect listening there, ${this.address.tls ? 'with TLS' : 'and without TLS (;use_ssl=true turns that on)'}?`
    return this.createError(
      `no connection (${details.replace(/^.*Last error: |\.? Resolution note:.*/gs, '')}); ${hint}`,
      error,
    )
  }

  /** A status holds only the start of an error's text. */
  private async fetchErrorMessage({ details, metadata }: ServiceError): Promise<string> {
    try {
      const [trailer] = metadata.get('grpc-status-details-bin')
      const entries = decodeMessage(STATUS, trailer as Buffer, 'status').details?.[0].value?.metadata
      const errorId = entries?.find(({ key }) => key === 'errorId')?.value
      const { errors } = await this.channel.call(
        'FetchErrorDetails',
        [{ errorId }],
        AbortSignal.timeout(CLEANUP_TIMEOUT_MS),
      )
      return errors?.[0].message ?? details
    } catch {
      return details
    }
  }

  private createError(reason: string, cause?: unknown): MarquetryError {
    return new MarquetryError('io', `Spark at ${this.address.target}: ${reason}`, {}, { cause })
  }
}

/** Whether the network or a proxy failed, as opposed to Spark returning an error. */
function isDropped({ code, details }: ServiceError): boolean {
  if (code === status.UNAVAILABLE || code === status.CANCELLED) return true
  return code === status.INTERNAL && /RST_STREAM|INVALID_CURSOR\.DISCONNECTED/.test(details)
}

function stripStackTrace(text: string): string {
  return text.replace(/\s*(?:\n\s+at |\nDriver stacktrace:|\nJVM stacktrace:).*/s, '').trim()
}
