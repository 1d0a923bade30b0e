import type { PipelineMetrics, PipelineResult } from '../metrics.js'
import { PipelineCache } from '../pipeline-cache.js'
import type { Split } from '../split.js'
import type { Sampler } from '../table-provider.js'
import type { TaskResult } from '../task.js'
import { bindOutputSchema, type PipelineRun } from './pipeline-run.js'
import { type PassOptions, ScanPass } from './scan-pass.js'

/** A sample with more columns than this has probably not shown them all, and writing it in vain is expensive. */
export const MAX_SPECULATIVE_COLUMNS = 5000

/**
 * Writes the scan's rows to the sink under the schema of all rows, usually in one pass.
 *
 * ```
 * sample ─▶ speculative pass ─ written ─────────────────────────▶ done
 *               ▲    │ ├────── inferred ─▶ verified pass ─ written ─▶ done
 *               └────┘ abandoned, wrong-layout
 * ```
 */
export async function runWithSchemaSpeculation(run: PipelineRun): Promise<PipelineResult> {
  const { pipeline, scan, rejects } = run
  let options = getInitialOptions(run)
  let splits = options.schemaStatus === 'speculative' ? await sampleSchema(run) : enumerateSplits(run)
  if (options.schemaStatus === 'speculative' && scan.getSchema().readPlan.fields.length > MAX_SPECULATIVE_COLUMNS)
    options.inferOnly = true
  let inferenceMetrics: PipelineMetrics | undefined
  for (; ; splits = enumerateSplits(run)) {
    const result = await new ScanPass(run, options).execute(splits)
    switch (result.kind) {
      case 'written':
        // With a limit of 0 the last pass reads nothing, so the inference pass has the totals.
        if (pipeline.limit !== 0 || inferenceMetrics === undefined) return { ...result.metrics, schema: result.schema }
        return {
          ...inferenceMetrics,
          rowsFiltered: inferenceMetrics.rowsRead - rejects.file.count,
          schema: result.schema,
        }
      case 'inferred':
        inferenceMetrics = result.metrics
        options = { schemaStatus: scan.isolatesFailures ? 'speculative' : 'verified' }
        break
      case 'abandoned':
        options = { schemaStatus: 'speculative', abandonedAtBytes: result.atBytes }
        break
      case 'wrong-layout':
        scan.applyLayoutHint?.(result.inputIndex, result.hint)
        options = getInitialOptions(run)
    }
  }
}

function getInitialOptions({ pipeline, table, scan }: PipelineRun): PassOptions {
  if (!scan.isSchemaFinal) return { schemaStatus: 'speculative', inferOnly: table.scanFirst }
  // Even under a declared schema, `--scan-first` finds the layout and the errors of text before any row is written.
  return { schemaStatus: 'declared', inferOnly: table.scanFirst && pipeline.limit !== 0 && !table.isSelfDescribing }
}

async function* enumerateSplits({ scan, executor }: PipelineRun): AsyncGenerator<Split> {
  if (executor.beginPass === undefined) return yield* scan.createSplits()
  const splits: Split[] = []
  for await (const split of scan.createSplits()) splits.push(split)
  await executor.beginPass(splits)
  yield* splits
}

/** Returns all splits, including the sampled one, so that the start of a stream is decompressed only once. */
async function sampleSchema(run: PipelineRun): Promise<AsyncGenerator<Split>> {
  const splits = enumerateSplits(run)
  const first = await splits.next()
  if (first.done) return splits
  await run.scan.sampleSchema?.(createSampler(run, first.value))
  return (async function* () {
    try {
      yield first.value
      yield* splits
    } finally {
      await splits.return(undefined)
    }
  })()
}

function createSampler(run: PipelineRun, firstSplit: Split): Sampler {
  const { pipeline, table, scan, executor, sink, context } = run
  const sampleSplits = executor.getSampleSplits?.()
  return {
    firstSplit,
    headSplits: sampleSplits ?? [firstSplit],
    // Speculative statistics must not affect rows that are emitted before the whole input has been read.
    allowsSpeculation: pipeline.limit === undefined && !sink.buffer?.isStreaming && !table.scanFirst && !sampleSplits,
    async readSample(readPlan, split, sampleBytes) {
      const cache = new PipelineCache(context.registry)
      let result!: TaskResult
      for await (const event of cache.runTask({ readPlan, operators: [] }, split, { sampleBytes }, context.signal))
        if (event.kind === 'done') result = event.result
      await cache.release()
      return result
    },
    validateSchema: async () => void (await bindOutputSchema(run, scan.getSchema())),
  }
}
