import { setTimeout as sleep } from 'node:timers/promises'
import { serialize } from 'node:v8'
import { withOpenFile } from '../../../datasource/input.js'
import type { BoundPipeline, Registry } from '../../../execution/pipeline.js'
import { PipelineRunner } from '../../../execution/pipeline-runner.js'
import type { OutputChunk } from '../../../execution/sink.js'
import type { TaskError, TaskReject } from '../../../execution/task.js'
import { createTaskResult } from '../../../execution/task.js'
import { MarquetryError } from '../../../job/error.js'
import { addCount, type Counts } from '../../../job/report.js'
import type { PartitionedWriterSpec } from '../../../sinks/partitioned/writer.js'
import type { FileWriterSpec } from '../../../sinks/writers.js'
import type { Entry, PendingFile } from '../../../storage/storage.js'
import { type Manifest, type OutputDirectory, readTaskSpec, type TaskResponse, type TaskSpec } from '../messages.js'
import type { Staging } from '../staging.js'
import type { DataFileWriter } from './data-file-writer.js'
import { SqlInputWriter } from './sql-input.js'

const [MIN_POLL_MS, MAX_POLL_MS] = [500, 4000]

/** Runs one task into new files in the staging directory. If it is cancelled, it removes them. */
export async function runTaskAttempt(
  registry: Registry,
  tasks: Entry,
  taskNumber: number,
  staging: Staging,
  output?: OutputDirectory,
): Promise<TaskResponse> {
  const [pipeline, task] = await withOpenFile(staging.storage.open(tasks), (file) => readTaskSpec(file, taskNumber))
  const abortController = new AbortController()
  const { signal } = abortController
  const checkCancellation = async (): Promise<void> => {
    const hasTaskFile = await staging.storage.stat(tasks.url).then(Boolean, () => true)
    if (!hasTaskFile) abortController.abort(new MarquetryError('aborted', 'the task was cancelled'))
  }
  void pollCancellation(checkCancellation, abortController)
  const outputFile = new TaskOutputFile(staging, signal)
  const dataFileWriter = await createDataFileWriter(pipeline, task, staging, output, signal)
  try {
    const response = await executeTask(new PipelineRunner(pipeline, registry), task, outputFile, dataFileWriter, signal)
    // The client may have cleared the directory just before these files appeared.
    await checkCancellation()
    signal.throwIfAborted()
    return response
  } catch (error) {
    await Promise.all([dataFileWriter?.abort(), outputFile.abort()])
    await staging.storage.removeEmptyDirectories([staging.url])
    throw error
  }
}

/** Spark does not signal a script when its query is interrupted, nor when its executor dies. */
async function pollCancellation(
  checkCancellation: () => Promise<void>,
  abortController: AbortController,
): Promise<void> {
  const executor = process.ppid
  for (let delayMs = MIN_POLL_MS; !abortController.signal.aborted; delayMs = Math.min(1.5 * delayMs, MAX_POLL_MS)) {
    await sleep(delayMs)
    if (process.ppid === executor) await checkCancellation()
    else abortController.abort(new MarquetryError('aborted', 'the executor process has exited'))
  }
}

/** Undefined where the client joins the chunks. */
async function createDataFileWriter(
  { writer }: BoundPipeline,
  { index }: TaskSpec,
  staging: Staging,
  output: OutputDirectory | undefined,
  signal: AbortSignal,
): Promise<DataFileWriter | undefined> {
  const target = writer as FileWriterSpec | PartitionedWriterSpec | undefined
  if (target?.kind === 'file' && 'isSqlInput' in target) return new SqlInputWriter(target, index, staging, signal)
  if (output === undefined || (target?.kind !== 'file' && target?.kind !== 'partitioned')) return undefined
  // The client keeps the copies that `--verify` needs, so it writes the data files too.
  if ((target.kind === 'file' ? target : target.file).plan.job.verify) return undefined
  return (await import('./directory.js')).createDirectoryWriter(target, output, signal)
}

async function executeTask(
  runner: PipelineRunner,
  { split, options }: TaskSpec,
  outputFile: TaskOutputFile,
  dataFileWriter: DataFileWriter | undefined,
  signal: AbortSignal,
): Promise<TaskResponse> {
  const [segment] = split.segments
  let from = segment.kind === 'range' && segment.isStartExact ? segment.start : undefined
  let result = createTaskResult()
  const counts: Counts = {}
  // The format may reject a row because of a wrong start offset or schema, which only the client can detect.
  let writeError: TaskError | undefined
  const deferDataError = (error: unknown): undefined => {
    if (!(error instanceof MarquetryError && error.code === 'data')) throw error
    writeError = { ...error.toData(), segmentIndex: segment.index }
  }
  for await (const event of runner.runTask(split, options, signal)) {
    if (event.kind === 'start') from = event.offset
    else if (event.kind === 'done') result = event.result
    else if (writeError === undefined) {
      for (const [name, times] of Object.entries(event.chunk.counts ?? {})) addCount(counts, name, times)
      await (dataFileWriter ?? outputFile).add(event.chunk).catch(deferDataError)
    }
  }
  signal.throwIfAborted()
  const { error: failure, rejects } = result
  if (failure?.code === 'io') throw MarquetryError.fromData(failure)
  const isOutputInvalid = (): boolean =>
    Boolean(failure ?? result.deferredError ?? result.wrongLayout ?? writeError ?? result.hasTypeMismatch)
  const written = isOutputInvalid() ? undefined : await dataFileWriter?.finish().catch(deferDataError)
  if (isOutputInvalid()) await dataFileWriter?.abort()
  return {
    from,
    result: { ...result, deferredError: result.deferredError ?? writeError, rejects: [] },
    rejectCount: rejects.length,
    stagedOutput: written && { written, counts },
    outputFile: await outputFile.finish(rejects),
  }
}

/** The chunks and rejects of a task, in a file that is made only if there are any. */
class TaskOutputFile {
  private readonly url: string
  private readonly chunks: Manifest['chunks'] = []
  private file?: PendingFile
  private size = 0

  constructor(
    private readonly staging: Staging,
    private readonly signal: AbortSignal,
  ) {
    this.url = staging.createUniqueUrl('output')
  }

  async add({ bytes, ...chunk }: OutputChunk): Promise<void> {
    this.chunks.push({ ...chunk, size: bytes.length })
    await this.write(bytes)
  }

  async finish(rejects: TaskReject[]): Promise<TaskResponse['outputFile']> {
    const { chunks, size: manifestOffset } = this
    if (chunks.length === 0 && rejects.length === 0) return undefined
    await this.write(serialize({ chunks, rejects } satisfies Manifest))
    await this.file?.commit()
    return { entry: (await this.staging.storage.stat(this.url)) as Entry, manifestOffset }
  }

  async abort(): Promise<void> {
    await this.file?.abort()
    await this.staging.storage.remove([this.url]).catch(() => {})
  }

  private async write(bytes: Uint8Array): Promise<void> {
    this.file ??= await this.staging.create(this.url, this.signal)
    this.size += bytes.length
    await this.file.write(bytes)
  }
}
