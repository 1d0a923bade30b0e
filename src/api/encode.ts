import { openInputs } from '../datasource/open.js'
import { MarquetryError } from '../job/error.js'
import type { FormatName } from '../job/job.js'
import type { Report } from '../job/report.js'
import { withExecutionContext } from '../session/context.js'
import { executeJob } from '../session/execute-job.js'
import { withReportFile } from '../session/report-file.js'
import { type ByteCollector, MemorySink } from '../sinks/memory.js'
import { openSink } from '../sinks/open.js'
import { resolveWriteSettings } from '../sinks/settings.js'
import { type CallOptions, type Data, type Input, prepareCall, wrapListener } from './call.js'

export interface EncodeOptions extends CallOptions {
  to: FormatName
  /** Gets the report, with its notes, before the bytes are returned. */
  onReport?: (report: Report) => void
}

/** The bytes of a file in the format `to`, made from rows, from bytes (a string counts as its bytes) or from a stream. */
export async function encode(data: Data | string, encodeOptions: EncodeOptions): Promise<Uint8Array> {
  if (encodeOptions?.to === undefined)
    throw new MarquetryError('usage', "encode needs a format, such as { to: 'parquet' }")
  const { onReport, ...options } = encodeOptions
  const reportListener = wrapListener('onReport', onReport)
  // A list of strings would be interpreted as paths.
  const input = typeof data === 'string' ? Buffer.from(data) : Array.isArray(data) ? data.values() : data
  const { bytes, report } = await convertInMemory(input, options)
  reportListener?.(report)
  return bytes
}

export async function convertInMemory(
  input: Input,
  options: CallOptions,
): Promise<{ bytes: Uint8Array; report: Report }> {
  const chunks: Uint8Array[] = []
  const collector: ByteCollector = {
    appendBorrowed: (bytes) => void chunks.push(Buffer.from(bytes)),
    clear: () => void chunks.splice(0),
  }
  const report = await convertToCollector(input, collector, options)
  return { bytes: Buffer.concat(chunks), report }
}

export function convertToCollector(input: Input, collector: ByteCollector, options: CallOptions): Promise<Report> {
  const { job, executionOptions } = prepareCall(input, '-', options)
  return withExecutionContext(
    { ...executionOptions, sink: async (bytes) => collector.appendBorrowed(bytes) },
    (context) =>
      withReportFile(job, async () => {
        // It rejects the options of directory outputs, and for `--verify` sends nothing until the whole file is checked.
        const piped = await openSink(job, '-', context)
        const output = job.verify ? piped : new MemorySink(collector, await resolveWriteSettings(job, '-'))
        return executeJob(job, () => openInputs(job, context), output, context)
      }),
  )
}
