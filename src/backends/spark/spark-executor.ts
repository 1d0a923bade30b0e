import { deserialize } from 'node:v8'
import { StreamFeed } from '../../datasource/readers/window.js'
import { createLazyTask, type Executor, type TaskHandle } from '../../execution/executor.js'
import type { BoundPipeline, Pipeline } from '../../execution/pipeline.js'
import type { Split } from '../../execution/split.js'
import type { TaskEvent, TaskOptions } from '../../execution/task.js'
import { MarquetryError } from '../../job/error.js'
import type { Entry } from '../../storage/storage.js'
import { type Attempt, Attempts } from './attempts.js'
import type { Executors } from './executors.js'
import { decodeMessage, type Manifest, serializeTasks, type TaskResponse, type TaskSpec } from './messages.js'

/** The driver holds a query's responses in memory, so a long job goes in several. Cores idle at the end of each. */
const [ROUND_TASKS, ROUND_TASKS_PER_CORE] = [2000, 16]
const SAMPLES = 16

/** One query, whose responses come in the order of its tasks. */
interface Round {
  pipeline: BoundPipeline
  file: Entry
  pendingTasks: TaskSpec[]
  responses: AsyncGenerator<string>
}

/**
 * Runs tasks on Spark. A pass asks for them one at a time, as it would of a thread. When it asks for one that has not
 * been run, all those that are missing are started together.
 */
export class SparkExecutor implements Executor {
  readonly concurrency = 1
  private readonly attempts: Attempts
  private indexes = new Map<Split, number>()
  private round?: Round

  constructor(
    private readonly executors: Executors,
    private readonly plan: Pipeline,
    private readonly signal: AbortSignal,
  ) {
    this.attempts = new Attempts(plan.scan.usesLineNumbers === true)
  }

  async beginPass(splits: readonly Split[]): Promise<void> {
    await this.endRound()
    this.attempts.beginPass(splits)
    this.indexes = new Map(splits.map((split, index) => [split, index]))
  }

  /** A wrong speculative schema costs a round, so the sample spans the entire input. */
  getSampleSplits(): Split[] {
    const { splits } = this.attempts
    // Under a limit the types are those of the rows read.
    if (this.plan.limit !== undefined) return [splits[0]]
    const starts = splits.flatMap(({ segments }) => segments.filter(({ isFirst }) => isFirst))
    const sampledSegments = Array.from(
      { length: SAMPLES },
      (_, i) => starts[Math.round((i * (starts.length - 1)) / (SAMPLES - 1))],
    )
    return [...new Set(sampledSegments)].map((segment) => ({ segments: [segment], storedBytes: 0 }))
  }

  submitTask(pipeline: BoundPipeline, split: Split, options: TaskOptions): TaskHandle {
    return createLazyTask(this.streamTaskEvents(pipeline, { split, options, index: this.indexes.get(split) as number }))
  }

  close(): Promise<void> {
    return this.endRound()
  }

  private async *streamTaskEvents(pipeline: BoundPipeline, task: TaskSpec): AsyncGenerator<TaskEvent> {
    const { from, result, stagedOutput, outputFile } = decodeMessage<TaskResponse>(
      (await this.awaitAttempt(pipeline, task)).line,
    )
    const [segment] = task.split.segments
    if (segment.kind === 'range' && !segment.isStartExact) yield { kind: 'start', offset: from ?? -1 }
    if (stagedOutput !== undefined)
      yield { kind: 'chunk', chunk: { ...stagedOutput, bytes: new Uint8Array(0), rows: 0, meta: undefined } }
    if (outputFile !== undefined) {
      const { entry, manifestOffset } = outputFile
      const file = await this.executors.staging.storage.open(entry, this.signal)
      const stream = file.stream()[Symbol.asyncIterator]()
      try {
        const { chunks, rejects }: Manifest = deserialize(await file.read(manifestOffset, entry.size - manifestOffset))
        result.rejects = rejects
        const isOutputInvalid = task.options.inferOnly || result.hasTypeMismatch || result.error || result.deferredError
        const feed = new StreamFeed(stream)
        for (const { size, ...chunk } of isOutputInvalid ? [] : chunks) {
          const bytes = new Uint8Array(size)
          if (size > 0) await feed.read(bytes)
          yield { kind: 'chunk', chunk: { ...chunk, bytes } }
        }
      } finally {
        await stream.return?.()
        await file.close()
      }
    }
    yield { kind: 'done', result }
  }

  private async awaitAttempt(pipeline: BoundPipeline, task: TaskSpec): Promise<Attempt> {
    for (;;) {
      const attempt = this.attempts.find(pipeline, task)
      if (attempt !== undefined) return attempt
      if (this.round?.pipeline !== pipeline) await this.beginRound(pipeline, task)
      const round = this.round as Round
      const response = await round.responses.next()
      if (response.done) throw new MarquetryError('internal', 'Spark ended a query without a response from every task')
      this.attempts.add(pipeline, round.pendingTasks.shift() as TaskSpec, response.value)
      if (round.pendingTasks.length > 0) continue
      await round.responses.next()
      await this.endRound()
    }
  }

  private async beginRound(pipeline: BoundPipeline, first: TaskSpec): Promise<void> {
    await this.endRound()
    const { executors, signal } = this
    const { cores, staging } = executors
    // A job with a limit may need little of its input, so its rounds only double.
    const maxTaskCount =
      this.plan.limit === undefined ? Math.max(ROUND_TASKS, ROUND_TASKS_PER_CORE * cores) : Math.max(cores, first.index)
    const pendingTasks = this.attempts.listMissingTasks(pipeline, first, maxTaskCount)
    const file = await staging.put('tasks', [serializeTasks(pipeline, pendingTasks)], signal)
    const responses = executors.run(file, pendingTasks.length, signal)
    this.round = { pipeline, file, pendingTasks, responses }
  }

  /** Tasks that have not started never will, and those that run stop when they find the task file removed. */
  private async endRound(): Promise<void> {
    const { round } = this
    this.round = undefined
    if (round === undefined) return
    await round.responses.return(undefined)
    await this.executors.staging.storage.remove([round.file.url]).catch(() => {})
  }
}
