import { isatty } from 'node:tty'
import { formatCount } from '../../job/count-text.js'
import type { Progress, Report } from '../../job/report.js'
import { formatSize } from '../../job/size-text.js'
import { escapeControlCharacters, formatBar } from './text.js'

const STDERR = 2
const REDRAW_MS = 100
const BAR_WIDTH = 24
const CLEAR_LINE = '\r\x1b[K'
/** Further warnings appear only in the report. */
const MAX_PRINTED_WARNINGS = 20

/** A command's output on standard error: warnings always, and progress and a summary on a terminal. */
export class StatusReporter {
  isQuiet = false
  private readonly isTerminal = isatty(STDERR)
  private drawnAt = performance.now()
  private isDrawn = false
  private lastWrite: Promise<unknown> = Promise.resolve()

  showProgress({ bytesRead, bytesTotal, rowsRead }: Progress): void {
    if (!this.isTerminal || this.isQuiet || performance.now() - this.drawnAt < REDRAW_MS) return
    this.drawnAt = performance.now()
    this.isDrawn = true
    const progressBar = bytesTotal
      ? `${formatBar(bytesRead / bytesTotal, BAR_WIDTH)} ${Math.floor((100 * bytesRead) / bytesTotal)}%  `
      : ''
    this.write(`${CLEAR_LINE}${progressBar}${formatSize(bytesRead)}, ${formatCount(rowsRead, 'row')}`)
  }

  clear(): void {
    if (this.isDrawn) this.write(CLEAR_LINE)
    this.isDrawn = false
  }

  printReport(report: Pick<Report, 'notes'> | Report): void {
    this.clear()
    if (this.isQuiet) return
    const { notes } = report
    for (const note of notes.slice(0, MAX_PRINTED_WARNINGS)) this.printLine(`note: ${note}`)
    if (notes.length > MAX_PRINTED_WARNINGS)
      this.printLine(`note: ${notes.length - MAX_PRINTED_WARNINGS} more; --report FILE lists them all`)
    if (!('counts' in report)) return
    for (const [event, count] of Object.entries(report.counts)) this.printLine(`note: ${event}: ${count}`)
    if (this.isTerminal) this.printLine(formatSummary(report))
    else if (report.rowsRejected > 0) this.printLine(`note: ${formatCount(report.rowsRejected, 'row')} rejected`)
  }

  printLine(text: string): void {
    this.write(`${text.split('\n').map(escapeControlCharacters).join('\n')}\n`)
  }

  /** Resolves once all pending writes to standard error have completed. */
  waitForFlush(): Promise<unknown> {
    return this.lastWrite
  }

  private write(text: string): void {
    // A closed standard error must not fail the job.
    if (process.stderr.listenerCount('error') === 0) process.stderr.on('error', () => {})
    this.lastWrite = new Promise((resolve) => process.stderr.write(text, resolve))
  }
}

function formatSummary({ rowsWritten, rowsFiltered, rowsRejected, bytesRead, bytesWritten, seconds }: Report): string {
  const others = [
    rowsFiltered > 0 && `${formatCount(rowsFiltered, 'row')} filtered out`,
    rowsRejected > 0 && `${formatCount(rowsRejected, 'row')} rejected`,
  ]
  const sizes = bytesWritten > 0 ? `${formatSize(bytesRead)} → ${formatSize(bytesWritten)}` : formatSize(bytesRead)
  return [formatCount(rowsWritten, 'row'), ...others, sizes, `${seconds.toFixed(2)} s`].filter(Boolean).join(', ')
}
