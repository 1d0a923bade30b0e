import type { OptionTable } from '../job/options.js'
import type { Progress, Report } from '../job/report.js'

/** A command's arguments. `options` are validated against its option table, and use its keys. */
export interface Invocation<O> {
  operands: string[]
  options: O
  commands: CommandLoaders
  /** Aborted by Ctrl-C and SIGTERM. */
  signal: AbortSignal
  onProgress(progress: Progress): void
  /** Clears the progress bar, and prints the warnings and, on a terminal, the summary. */
  printReport(report: Pick<Report, 'notes'> | Report): void
  /** Writes to standard output. */
  writeOutput(text: string): Promise<void>
}

export type CommandLoaders = Record<string, () => Promise<{ command: Command }>>

export interface Command<O = never> {
  /** The operands as the help shows them, such as `INPUT... OUTPUT`. One that ends in dots may repeat. */
  operands: string
  summary: string
  options: OptionTable
  examples: string[]
  /** Set if the main thread handles requests, so that jobs must not block it. */
  hasNetworkEventLoop?: true
  run(invocation: Invocation<O>): Promise<void>
}

export const GENERAL_OPTIONS: OptionTable = {
  quiet: { kind: 'flag', group: 'General', help: 'Show no notes, progress or summary' },
  help: { kind: 'flag', group: 'General', help: 'Show this help' },
}

export const EXPLAIN_OPTION: OptionTable = {
  explain: { kind: 'flag', group: 'Running', help: 'Print the query plan instead of running it (command line only)' },
}
