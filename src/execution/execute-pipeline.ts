import type { ExecutionContext } from './context.js'
import type { Executor } from './executor.js'
import { InlineExecutor } from './inline-executor.js'
import type { PipelineResult } from './metrics.js'
import type { Pipeline } from './pipeline.js'
import { RejectsFile } from './rejects.js'
import type { Sink } from './sink.js'
import { runWithSchemaSpeculation } from './speculation/driver.js'
import type { SplitSizes } from './split.js'
import { chooseSplitSizes } from './split-sizes.js'
import type { TableProvider } from './table-provider.js'

/** Scans `provider` through the pipeline's operators into `sink`. The caller commits or aborts the sink. */
export async function executePipeline(
  pipeline: Pipeline,
  provider: TableProvider,
  sink: Sink<unknown>,
  context: ExecutionContext,
  rejectsFile = new RejectsFile({}, context),
): Promise<PipelineResult> {
  const { cluster, signal } = context
  const table = provider.properties
  const sizes = cluster?.chooseSplitSizes(table) ?? chooseSplitSizes(pipeline, table)
  // Threads start first, so that they load while the schema is sampled.
  const executor = cluster?.createExecutor(pipeline) ?? (await createLocalExecutor(sizes, context))
  try {
    const scan = await provider.createScan(pipeline.scan, sizes, signal)
    const rejects = rejectsFile.createList()
    return await runWithSchemaSpeculation({ pipeline, table, scan, sizes, executor, sink, rejects, context })
  } finally {
    await executor.close()
  }
}

async function createLocalExecutor(sizes: SplitSizes, { registry, signal }: ExecutionContext): Promise<Executor> {
  if (sizes.threadCount === 0) return new InlineExecutor(registry, signal)
  const { ParallelExecutor } = await import('./workers/parallel-executor.js')
  return new ParallelExecutor(sizes, registry, signal)
}
