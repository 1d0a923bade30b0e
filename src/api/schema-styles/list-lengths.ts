import { openInputs } from '../../datasource/open.js'
import { normalizeOptions } from '../../job/parse.js'
import { withExecutionContext } from '../../session/context.js'
import { executeJob } from '../../session/execute-job.js'
import { type BatchConsumer, BatchSink } from '../../sinks/batch.js'
import { redactUrl } from '../../storage/schemes.js'
import { type CallOptions, type Input, prepareCall } from '../call.js'
import type { Description } from '../schema.js'

export interface ListLengths {
  /** For each top-level list whose rows all have one length, that length. */
  listLengths: Map<string, number>
}

const VARYING_LENGTH = -1

/** The schema and the lengths of its lists, which distinguish tensors from arrays. It reads every row, in any format. */
export async function measuredSchema(input: Input, options: CallOptions = {}): Promise<Description & ListLengths> {
  const { job, executionOptions } = prepareCall(input, undefined, { ...normalizeOptions(options), scanFirst: true })
  const lengths = new Map<string, number>()
  const measureBatch: BatchConsumer = async ({ columns, length }, { fields }) => {
    for (const [i, column] of columns.entries()) {
      if (column.type.kind !== 'list') continue
      let commonLength = lengths.get(fields[i].name)
      for (let row = 0; row < length && commonLength !== VARYING_LENGTH; row++) {
        const itemCount = column.offsets[row + 1] - column.offsets[row]
        if (!column.isNull(row)) commonLength = (commonLength ?? itemCount) === itemCount ? itemCount : VARYING_LENGTH
      }
      if (commonLength !== undefined) lengths.set(fields[i].name, commonLength)
    }
  }
  return withExecutionContext(executionOptions, async (context) => {
    const sink = new BatchSink(measureBatch, false, context.spillManager)
    const { rowsRead, notes } = await executeJob(job, () => openInputs(job, context), sink, context)
    const listLengths = new Map([...lengths].filter(([, length]) => length > 0))
    const source = redactUrl(job.inputs[0])
    return { ...sink.schema, source, rows: rowsRead, partitionColumns: [], notes, listLengths }
  })
}
