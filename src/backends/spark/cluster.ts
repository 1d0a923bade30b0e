import type { Inputs } from '../../datasource/input.js'
import type { ExecutionContext } from '../../execution/context.js'
import type { Cluster } from '../../execution/executor.js'
import type { Sink } from '../../execution/sink.js'
import { MarquetryError } from '../../job/error.js'
import type { Job } from '../../job/job.js'
import type { SqlQuerySpec } from '../../operators/sql-query.js'
import { isDirectoryOutput } from '../../sinks/open.js'
import { DirectoryCommitter } from '../../storage/commit/committer.js'
import { createUniqueToken, joinUrl } from '../../storage/names.js'
import { createWorkerArchive, WORKER_FILE } from './artifact.js'
import { type Address, parseAddress } from './connect/address.js'
import { Session } from './connect/session.js'
import { Executors, type Worker } from './executors.js'
import { checkShareable, selectFilesToProbe, shareInputs } from './inputs.js'
import { chooseClusterSplitSizes } from './sizes.js'
import { SparkExecutor } from './spark-executor.js'
import { checkSqlAccess, SparkSqlSink } from './sql-sink.js'
import { Staging, toAbsoluteUrl } from './staging.js'

const WORKER_DIRECTORY = 'marquetry'

/** A job's session on a Spark cluster, from the first check until its output is committed. */
export class SparkJob {
  private session?: Session
  private staging?: Staging
  /** Never commits. It gives the workers' data files a separate prefix, so that a new pass does not remove them. */
  private committer?: DirectoryCommitter

  constructor(private readonly job: Job) {}

  /** Checks that the cluster can run the job, and returns the inputs as the executors can read them. */
  async connect(
    openInputs: () => Promise<Inputs>,
    output: Sink,
    usesSql: boolean,
    signal: AbortSignal,
  ): Promise<{ inputs: Inputs; cluster: Cluster }> {
    const { job } = this
    if (job.sql !== undefined) {
      const instead = 'use --where, --select, --group-by, --sort and --distinct'
      throw new MarquetryError(
        'usage',
        `--sql is DuckDB's dialect, which Spark does not speak; with --spark, ${instead}`,
      )
    }
    const address = parseAddress(job.spark ?? '')
    if (isDirectoryOutput(job)) checkShareable(job.output as string)
    const staging = await Staging.open(createStagingUrl(job, address, output))
    const session = await Session.open(address, signal)
    this.session = session
    this.staging = staging
    const inputs = await shareInputs(await openInputs(), staging, signal)

    // A file of the client's in the staging directory shows whether the executors see the same directory.
    const files = [
      ...selectFilesToProbe(inputs.list),
      { name: staging.url, entry: await staging.put('job', [], signal) },
    ]
    if (isDirectoryOutput(job))
      this.committer = await DirectoryCommitter.open(`${toAbsoluteUrl(job.output as string).replace(/\/$/, '')}/`)
    const directory = this.committer && { directory: this.committer.directory, prefix: this.committer.prefix }
    const executors = new Executors(session, await this.installWorker(session, signal), staging, directory)
    await executors.probe(files, signal)
    if (usesSql) await checkSqlAccess(session, staging, signal)
    const cluster: Cluster = {
      chooseSplitSizes: ({ uncompressedBytes }) => chooseClusterSplitSizes(uncompressedBytes, executors.cores),
      createExecutor: (pipeline) => new SparkExecutor(executors, pipeline, signal),
    }
    return { inputs, cluster }
  }

  /** Only after `connect`. */
  createSqlSink(spec: SqlQuerySpec, context: ExecutionContext): SparkSqlSink {
    return new SparkSqlSink(spec, this.session as Session, this.staging as Staging, context)
  }

  /** Removes all that the workers wrote and no commit took. Never throws. */
  async close(): Promise<void> {
    await this.session?.close()
    await this.staging?.clear()
    await this.committer?.discard()
  }

  private async installWorker(session: Session, signal: AbortSignal): Promise<Worker> {
    const { sparkWorker } = this.job
    if (sparkWorker !== undefined) return { path: sparkWorker, isShipped: false }
    const name = `archives/${WORKER_DIRECTORY}.zip#${WORKER_DIRECTORY}`
    const directory = await session.upload(name, createWorkerArchive(), signal)
    return { path: `${directory}/${WORKER_DIRECTORY}/${WORKER_FILE}`, isShipped: true }
  }
}

/** By default a sibling of the output. The `_` prefix hides it from concurrent readers. */
function createStagingUrl({ output: path = '-' }: Job, { staging }: Address, output: Sink): string {
  if (staging === undefined && (output.buffer !== undefined || path === '-')) {
    const how = 'write to a file or a directory, or name one as in sc://HOST:PORT/;staging=hdfs://NAMENODE/tmp'
    throw new MarquetryError('usage', `--spark needs a directory that the executors share with this machine: ${how}`)
  }
  const parent = staging ?? path.slice(0, path.lastIndexOf('/') + 1)
  checkShareable(parent)
  return toAbsoluteUrl(joinUrl(parent, `_marquetry-spark-${createUniqueToken()}`))
}
