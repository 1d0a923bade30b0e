import { convert } from '../../api/convert.js'
import type { Options } from '../../job/job.js'
import { OPTIONS } from '../../job/options.js'
import { type Command, EXPLAIN_OPTION } from '../command.js'

export const command: Command<Options & { explain?: boolean }> = {
  operands: 'INPUT... OUTPUT',
  summary: 'Convert files; the names give the formats',
  options: { ...OPTIONS, ...EXPLAIN_OPTION },
  examples: [
    'devices.json devices.parquet',
    'events/ events.orc --compression zstd',
    'orders.csv.gz s3://lake/orders/ --to parquet --partition-by country',
    "logs/ 'out/{name}.parquet' --rejects bad.ndjson",
  ],
  async run({ operands, options: { explain, ...options }, signal, onProgress, printReport, writeOutput }) {
    const [inputs, output] = [operands.slice(0, -1), operands[operands.length - 1]]
    if (explain) return writeOutput(await (await import('../../api/explain.js')).explain(inputs, output, options))
    printReport(await convert(inputs, output, { ...options, signal, onProgress }))
  },
}
