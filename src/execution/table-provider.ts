import type { ReadPlan } from '../formats/reader.js'
import type { InferenceWarning } from '../inference/infer-schema.js'
import type { MarquetryError } from '../job/error.js'
import type { Split, SplitSizes } from './split.js'
import type { TaskResult } from './task.js'

/** A source of rows: files, or the result of an earlier pipeline. */
export interface TableProvider {
  readonly properties: TableProperties
  createScan(request: ScanRequest, sizes: SplitSizes, signal: AbortSignal): Promise<TableScan>
}

export interface TableProperties {
  /** By `Segment.inputIndex`. */
  inputNames: readonly string[]
  /** An estimate; infinite for a pipe. */
  uncompressedBytes: number
  /** Undefined for a pipe. */
  storedBytes?: number
  maxSplitCount: number
  /** Whether workers read their splits with no decompression or network work on the main thread. */
  isLocal: boolean
  /** Whether every input embeds its schema. */
  isSelfDescribing: boolean
  /** `--scan-first`: infer the schema from all rows before writing any. */
  scanFirst?: boolean
}

/** What the optimizer has pushed down into a scan. */
export interface ScanRequest {
  /** The top-level columns to read; all if absent. */
  projection?: string[]
  /** Whether `projection` matches names in any case. */
  ignoresCase?: boolean
  /** The columns whose values are computed with, rather than only passed through. */
  computedColumns?: string[]
  /** The columns that the filter reads, if it directly follows the scan. */
  filterColumns?: string[]
  isFiltered?: boolean
  usesLineNumbers?: boolean
  /** Set when the output is text of this family, so that values read from the same family keep their raw text. */
  rawTextFamily?: 'json' | 'csv'
}

/** The main thread's state of one scan, across all its passes. */
export interface TableScan {
  /** Whether no row can change the schema. */
  readonly isSchemaFinal: boolean
  /**
   * Set if a split fails alone. `addStatistics` then handles the errors of its task, and a changed key after `endPass`
   * repeats the pass.
   */
  readonly isolatesFailures?: boolean
  /** The schema for the statistics so far, including speculative ones. */
  getSchema(): ScanSchema
  /** Enumerates the same splits, in row order, on every call. */
  createSplits(): AsyncGenerator<Split>
  /** Reclaims the buffer of a split that no thread reads any more. */
  recycleSplit?(split: Split): void
  /** Improves the schema before the first pass. */
  sampleSchema?(sampler: Sampler): Promise<void>
  addStatistics?(result: TaskResult, split: Split): void | Promise<void>
  /** Afterwards `getSchema` reflects only the rows that were read, and no speculative statistics. */
  endPass?(): void
  /** Restarts inference under another layout for the input. Throws if the hint was already tried. */
  applyLayoutHint?(inputIndex: number, hint: string): void
  /** Signals that no further pass will start, so that streams need not be retained. */
  disableReplay?(): void
}

export interface ScanSchema {
  readPlan: ReadPlan
  /** Equal for two schemas that read identically. */
  key: string
  metadata: Record<string, string>
  typeWarnings: InferenceWarning[]
  warnings: string[]
  /** Columns of the input that the scan does not read, for suggestions in errors. */
  unreadColumns: readonly string[]
  /** Fails the job if this schema is final, such as a `--type` that matches no column. */
  deferredError?: MarquetryError
}

/** What the speculation driver offers to `TableScan.sampleSchema`. */
export interface Sampler {
  firstSplit: Split
  /** The splits whose starts to sample. */
  headSplits: Split[]
  /** Whether statistics may be added that later rows could disprove. */
  allowsSpeculation: boolean
  /** Collects type statistics from about `byteCount` bytes, on the calling thread. */
  readSample(readPlan: ReadPlan, split: Split, byteCount: number): Promise<TaskResult>
  /** Throws if the pipeline does not bind to the current schema. */
  validateSchema(): Promise<void>
}
