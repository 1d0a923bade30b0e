import { stripParserFlags } from '../../columnar/parser-flags.js'
import { createField, type Schema, STRING } from '../../columnar/types.js'
import type { ExecutionContext } from '../context.js'
import type { Executor } from '../executor.js'
import { bindOperators, type Pipeline } from '../pipeline.js'
import type { RejectList } from '../rejects.js'
import type { Sink } from '../sink.js'
import type { SplitSizes } from '../split.js'
import type { ScanSchema, TableProperties, TableScan } from '../table-provider.js'

/** What all passes of one pipeline share. */
export interface PipelineRun {
  pipeline: Pipeline
  table: TableProperties
  scan: TableScan
  sizes: SplitSizes
  executor: Executor
  sink: Sink<unknown>
  rejects: RejectList
  context: Pick<ExecutionContext, 'signal' | 'registry' | 'onProgress'>
}

/** The schema that reaches the sink. Throws if the operators do not bind to `scanSchema`. */
export async function bindOutputSchema(
  { pipeline, context }: PipelineRun,
  scanSchema: ScanSchema,
): Promise<{ schema: Schema; warnings: string[] }> {
  const { fields } = scanSchema.readPlan
  const operators = await bindOperators(pipeline.operators, fields, context.registry).catch(async (error) => {
    const readNames = new Set([...fields.map(({ name }) => name), ...(pipeline.scan.projection ?? [])])
    const unread = scanSchema.unreadColumns
      .filter((name) => !readNames.has(name))
      .map((name) => createField(name, STRING))
    // This fails too, but can suggest a column that the projection excluded.
    await bindOperators(pipeline.operators, [...fields, ...unread], context.registry)
    throw error
  })
  const outputFields = operators.at(-1)?.outputFields ?? fields
  return {
    schema: { fields: outputFields.map(stripParserFlags), metadata: scanSchema.metadata },
    warnings: [...scanSchema.warnings, ...operators.flatMap(({ warnings = [] }) => warnings)],
  }
}
