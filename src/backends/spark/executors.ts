import { MarquetryError } from '../../job/error.js'
import { VERSION } from '../../job/version.js'
import { redactUrl } from '../../storage/schemes.js'
import type { Entry } from '../../storage/storage.js'
import { createSqlRelation } from './connect/protocol.js'
import type { Session } from './connect/session.js'
import {
  decodeMessage,
  encodeMessage,
  LINE_PREFIX,
  type OutputDirectory,
  type ProbedFile,
  type ProbeResponse,
  type Request,
} from './messages.js'
import type { Staging } from './staging.js'

const [MIN_NODE_MAJOR, MIN_NODE_MINOR] = [20, 19]
// biome-ignore lint/suspicious/noTemplateCurlyInString: the shell expands it
const NODE = '"${MARQUETRY_NODE:-node}"'
const NODE_VERSION_PREFIX = 'node-version='
/** Spread over Spark's default number of partitions, which is its number of cores, these leave none empty. */
const PROBE_ROWS = 2 ** 14

export interface Worker {
  /** On the executors. */
  path: string
  isShipped: boolean
}

/** Runs the worker on a cluster's executors, once for each partition of a `TRANSFORM`. */
export class Executors {
  /** Known after `probe`. */
  cores = 1
  private readonly command: string

  constructor(
    private readonly session: Session,
    private readonly worker: Worker,
    readonly staging: Staging,
    private readonly output: OutputDirectory | undefined,
  ) {
    this.command = `exec ${NODE} '${worker.path.replaceAll("'", "'\\''")}'`
  }

  /** The responses of `count` workers, in order. */
  async *run(tasks: Entry, count: number, signal: AbortSignal): AsyncGenerator<string> {
    const request: Request = { kind: 'task', tasks, staging: this.staging.url, output: this.output }
    const rows = `SELECT concat(id, ' ', :request) AS line FROM range(0, ${count}, 1, ${count})`
    for await (const line of this.runTransform(rows, this.command, request, signal))
      if (line.startsWith(LINE_PREFIX)) yield line.slice(LINE_PREFIX.length)
  }

  /** Has every core read the files and write to the staging directory, and throws the first failure. */
  async probe(files: ProbedFile[], signal: AbortSignal): Promise<void> {
    const isFirstOfPartition = 'monotonically_increasing_id() % 8589934592 = 0'
    const rows = `SELECT concat(id, ' ', :request) AS line FROM range(${PROBE_ROWS}) WHERE ${isFirstOfPartition}`
    const command = `echo "${NODE_VERSION_PREFIX}$(${NODE} --version 2>/dev/null)"; (${this.command}) 2>&1; cat >/dev/null`
    const outputs: string[][] = []
    for await (const line of this.runTransform(
      rows,
      command,
      { kind: 'probe', files, staging: this.staging.url },
      signal,
    )) {
      if (line.startsWith(NODE_VERSION_PREFIX)) outputs.push([line.slice(NODE_VERSION_PREFIX.length)])
      else outputs.at(-1)?.push(line)
    }
    for (const [node, ...lines] of outputs) {
      checkNode(node)
      this.checkProbeOutput(lines)
    }
    this.cores = Math.max(1, outputs.length)
  }

  private async *runTransform(
    rows: string,
    command: string,
    request: Request,
    signal: AbortSignal,
  ): AsyncGenerator<string> {
    const query = `SELECT TRANSFORM(line) USING :command AS response FROM (${rows})`
    for await (const line of this.session.queryValues(
      createSqlRelation(query, { command, request: encodeMessage(request) }),
      signal,
    ))
      if (line) yield line
  }

  private checkProbeOutput(lines: string[]): void {
    const { path, isShipped } = this.worker
    const install = `install Marquetry ${VERSION} on the executors, and name its dist/spark-worker.cjs with --spark-worker`
    const line = lines.find((text) => text.startsWith(LINE_PREFIX))
    if (line === undefined) {
      const errorLine = lines.find((text) => /error/i.test(text)) ?? lines[0] ?? 'it printed nothing'
      throw new MarquetryError('io', `the worker ${path} does not start on an executor (${errorLine}); ${install}`)
    }
    const { version, platform, codecError, readError, writeError } = decodeMessage<ProbeResponse>(
      line.slice(LINE_PREFIX.length),
    )
    if (version !== VERSION)
      throw new MarquetryError('unsupported', `the worker is of Marquetry ${version}; ${install}`)
    if (codecError !== undefined) {
      const shippedFrom = isShipped ? `, which were sent from this machine (${process.platform}-${process.arch}),` : ''
      const cause = codecError.split(/\n|\. /)[0]
      throw new MarquetryError(
        'unsupported',
        `the native codecs${shippedFrom} do not load on an executor (${platform}: ${cause}); ${install}`,
      )
    }
    const needs =
      'they need the same paths as this machine, and credentials in their own environment (spark.executorEnv.*)'
    if (readError !== undefined)
      throw new MarquetryError('io', `Spark's executors cannot read this (${readError.reason}); ${needs}`, readError)
    if (writeError !== undefined) {
      const location = { file: redactUrl(this.staging.url) }
      throw new MarquetryError('io', `Spark's executors cannot write here (${writeError.reason}); ${needs}`, location)
    }
  }
}

function checkNode(version: string): void {
  const [major, minor] = version.slice(1).split('.').map(Number)
  if (major > MIN_NODE_MAJOR || (major === MIN_NODE_MAJOR && minor >= MIN_NODE_MINOR)) return
  throw new MarquetryError(
    'unsupported',
    `an executor of Spark's has ${version === '' ? 'no Node.js' : `Node.js ${version}`}; each needs ` +
      `${MIN_NODE_MAJOR}.${MIN_NODE_MINOR} or later, on its PATH or named by spark.executorEnv.MARQUETRY_NODE`,
  )
}
