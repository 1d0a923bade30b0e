import { createHash } from 'node:crypto'
import type { BoundPipeline } from '../../execution/pipeline.js'
import { findIncompatibleChange } from '../../execution/speculation/schema-change.js'
import type { Split } from '../../execution/split.js'
import type { TaskResult } from '../../execution/task.js'
import { decodeMessage, type TaskResponse, type TaskSpec } from './messages.js'

/** A task's response and the parameters it ran with. `line` stays encoded, since a job may have very many. */
export interface Attempt extends Pick<TaskResult, 'nextOffset' | 'lineCount' | 'rowsEmitted'> {
  line: string
  pipeline: BoundPipeline
  options: TaskSpec['options']
  from?: number
  /** Whether it read to its end, so that `nextOffset` and `lineCount` tell where the task after it starts. */
  isComplete: boolean
  /** Whether every row matched the schema. */
  isClean: boolean
}

/** Where a split starts, as far as that is known. */
interface Position {
  start?: number
  lineBase?: number
}

/** Caches the completed task attempts of one pipeline, so that a later pass reuses them. */
export class Attempts {
  splits: readonly Split[] = []
  private lists: Attempt[][] = []
  /** Each pass splits the inputs again, so a split is known by its content. */
  private readonly byContent = new Map<string, Attempt[]>()
  private readonly comparisons = new WeakMap<BoundPipeline, Map<BoundPipeline, 'same' | 'if-clean' | 'other'>>()

  constructor(private readonly usesLine: boolean) {}

  beginPass(splits: readonly Split[]): void {
    this.splits = splits
    this.lists = splits.map((split) => {
      const key = createHash('sha256').update(JSON.stringify(split)).digest('base64')
      const list = this.byContent.get(key) ?? []
      this.byContent.set(key, list)
      return list
    })
  }

  add(pipeline: BoundPipeline, { index, options }: TaskSpec, line: string): void {
    const { from, result, rejectCount } = decodeMessage<TaskResponse>(line)
    const { nextOffset, lineCount, rowsEmitted } = result
    const isComplete = !result.error && !result.wrongLayout && from !== -1 && rowsEmitted !== options.limit
    const isClean = isComplete && !result.hasTypeMismatch && !result.deferredError && rejectCount === 0
    this.lists[index].push({ line, pipeline, options, from, nextOffset, lineCount, rowsEmitted, isComplete, isClean })
  }

  /** Returns an attempt whose result is valid for this task. */
  find(pipeline: BoundPipeline, { split, options, index }: TaskSpec): Attempt | undefined {
    const [segment] = split.segments
    const needsLine = this.usesLine && !segment.isFirst && !options.inferOnly && options.lineBase !== undefined
    return this.lists[index].findLast((attempt) => {
      const { limit = Infinity, lineBase, inferOnly } = attempt.options
      const requested = options.limit ?? Infinity
      if (segment.kind === 'range' && segment.isStartExact && attempt.from !== segment.start) return false
      if ((inferOnly && !options.inferOnly) || (needsLine && lineBase !== options.lineBase)) return false
      if (limit !== requested && attempt.rowsEmitted >= Math.min(limit, requested)) return false
      const comparison = this.compare(attempt.pipeline, pipeline)
      return comparison === 'same' || (comparison === 'if-clean' && attempt.isClean)
    })
  }

  /**
   * Returns `first` and the later tasks that have no valid attempt. Start offsets known from earlier attempts are made
   * exact, so one more round corrects all the wrong start offsets of a round.
   */
  listMissingTasks(pipeline: BoundPipeline, first: TaskSpec, maxCount: number): TaskSpec[] {
    const tasks = [first]
    let position = this.getEndPosition(first, {})
    for (let index = first.index + 1; index < this.splits.length && tasks.length < maxCount; index++) {
      const split = this.splits[index]
      const [segment] = split.segments
      if (segment.isFirst) position = { lineBase: 0 }
      const { start, lineBase } = position
      const isStartKnown = segment.kind === 'range' && start !== undefined
      // A record may span a whole range.
      if (isStartKnown && start >= (segment.stop ?? Infinity)) continue
      const task: TaskSpec = {
        split: isStartKnown ? { ...split, segments: [{ ...segment, start, isStartExact: true }] } : split,
        options: { ...first.options, lineBase },
        index,
      }
      if (this.find(pipeline, task) === undefined) tasks.push(task)
      position = this.getEndPosition(task, position)
    }
    return tasks
  }

  private getEndPosition({ split, index, options }: TaskSpec, { start }: Position): Position {
    const completeAttempts = this.lists[index].filter(({ isComplete }) => isComplete)
    const attempt = completeAttempts.find(({ from }) => from === start) ?? completeAttempts.at(-1)
    if (attempt === undefined) return {}
    const before = split.segments.length > 1 || split.segments[0].isFirst ? 0 : options.lineBase
    return { start: attempt.nextOffset, lineBase: before === undefined ? undefined : before + attempt.lineCount }
  }

  /** A schema change that does not affect the output keeps the attempts with `isClean` valid. */
  private compare(done: BoundPipeline, requested: BoundPipeline): 'same' | 'if-clean' | 'other' {
    const known = this.comparisons.get(requested) ?? new Map()
    this.comparisons.set(requested, known)
    if (!known.has(done)) {
      const [isSameReadPlan, isSameWriter] = (['readPlan', 'writer'] as const).map(
        (part) => JSON.stringify(done[part]) === JSON.stringify(requested[part]),
      )
      const isCompatible = findIncompatibleChange(done.readPlan.fields, requested.readPlan.fields, true) === undefined
      known.set(done, isSameWriter && isSameReadPlan ? 'same' : isSameWriter && isCompatible ? 'if-clean' : 'other')
    }
    return known.get(done)
  }
}
