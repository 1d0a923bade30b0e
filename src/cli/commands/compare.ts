import { type CompareOptions, type Comparison, compare, FORMATS_OPTION } from '../../api/compare.js'
import { formatCount } from '../../job/count-text.js'
import { OPTIONS, selectOptionGroups } from '../../job/options.js'
import { formatSize } from '../../job/size-text.js'
import type { Command } from '../command.js'
import { Table } from '../terminal/table.js'
import { formatBar } from '../terminal/text.js'

const BAR_WIDTH = 24
const COLUMNS = [
  { heading: ['format'] },
  { heading: ['size'], alignRight: true },
  { heading: ['of input'], alignRight: true },
  { heading: [''] },
  { heading: ['write'], alignRight: true },
  { heading: ['read'], alignRight: true },
]

export const command: Command<CompareOptions & { as?: 'table' | 'json' }> = {
  operands: 'INPUT...',
  summary: 'Measure the size, write time and read time in each format and codec',
  options: {
    as: { kind: 'text', group: 'Output', value: 'STYLE', choices: ['table', 'json'], help: 'How to print the figures' },
    formats: FORMATS_OPTION,
    ...selectOptionGroups(OPTIONS, 'Reading', 'Shaping'),
    threads: OPTIONS.threads,
  },
  examples: ['events.ndjson', 'events.csv --limit 1000000 --formats parquet:snappy,parquet:zstd,orc:zstd --as json'],
  async run({ operands, options: { as, ...options }, signal, onProgress, printReport, writeOutput }) {
    const comparison = await compare(operands, { ...options, signal, onProgress })
    await writeOutput(as === 'json' ? `${JSON.stringify(comparison, null, 2)}\n` : formatComparison(comparison))
    printReport(comparison)
  },
}

function formatComparison({ results, inputBytes, rows }: Comparison): string {
  const maxBytes = Math.max(1, ...results.map(({ bytes }) => bytes))
  const tableRows = results
    .toSorted((a, b) => a.bytes - b.bytes)
    .map(({ format, compression, bytes, writeSeconds, readSeconds }) => [
      compression === undefined ? format : `${format} ${compression}`,
      formatSize(bytes),
      inputBytes === 0 ? '' : `${Math.round((100 * bytes) / inputBytes)}%`,
      formatBar(bytes / maxBytes, BAR_WIDTH),
      `${writeSeconds.toFixed(2)} s`,
      `${readSeconds.toFixed(2)} s`,
    ])
  const table = new Table(COLUMNS, tableRows)
  return `${table.formatHeader()}${table.formatRows(tableRows)}\n${formatCount(rows, 'row')}, from ${formatSize(inputBytes)} of input\n`
}
