import type { Batch } from '../columnar/batch.js'
import type { Field } from '../columnar/types.js'
import type { BatchContext } from '../expr/batch-rows.js'
import type { InvalidRecord, ReadPlan } from '../formats/reader.js'
import type { PartitionReader, PartitionReaderSpec } from './intermediate-table.js'
import type { Operator, OperatorInput, OperatorSpec, RangeLookup } from './operator.js'
import type { SinkWriter, SinkWriterSpec } from './sink.js'
import type { Segment } from './split.js'
import type { ScanRequest } from './table-provider.js'
import type { TaskOptions, TaskResult } from './task.js'

/** A scan and the streaming operators between it and a sink. Plain data, with no schema yet. */
export interface Pipeline {
  scan: ScanRequest
  operators: OperatorSpec[]
  /** The maximum number of rows that reach the sink. */
  limit?: number
  /** Set when each task ends a row group or a sorted run, so that larger splits give a better output. */
  prefersLargeSplits?: boolean
  /** Set when the main thread consumes the rows itself, and so has no time to run tasks. */
  reservesMainThread?: boolean
  maxThreadCount: number
}

/** A pipeline under one schema: all that a worker needs besides a split. */
export interface BoundPipeline {
  readPlan: ReadPlan
  operators: OperatorSpec[]
  /** Without a writer, tasks only collect type statistics. */
  writer?: SinkWriterSpec
}

/** The lazy loaders through which this layer reaches sources, operators and sinks. */
export interface Registry {
  createFileReader(segment: Segment, readPlan: ReadPlan): Promise<SegmentReader>
  createPartitionReader(spec: PartitionReaderSpec): Promise<PartitionReader>
  createOperator(spec: OperatorSpec, input: OperatorInput): Promise<Operator>
  createSinkWriter(spec: SinkWriterSpec): Promise<SinkWriter>
}

/** The worker half of a scan. */
export interface SegmentReader<S extends Segment = Segment> {
  /** A number among the batches is the offset of a `start` event. */
  readSegment(segment: S, task: TaskContext): AsyncIterable<ScannedBatch | number>
  /** Closes what must not outlive the job. The reader stays usable. */
  closeFiles?(): Promise<void>
  /** Releases the reader's linear memory. */
  close?(): void
}

export interface TaskContext {
  options: TaskOptions
  /** The reader adds its type statistics, positions and warnings here. */
  result: TaskResult
  signal: AbortSignal
  /** Set when no operator or writer receives the rows. */
  inferOnly: boolean
  acceptsSparse: boolean
  /** Tests column statistics against the filter. */
  mayMatch(getRange: RangeLookup): boolean
}

/** A batch under the fields of the read plan. Lines are relative to the segment. */
export interface ScannedBatch extends Pick<BatchContext, 'getLine' | 'materializeColumn'> {
  batch: Batch
  /** Records that are not in the batch. */
  malformedRecords: InvalidRecord[]
  /** Rows of the batch that must go no further. */
  rowErrors?: RowError[]
  /** The row's source text, for the rejects file. */
  getRecordText(row: number): string
}

export interface RowError {
  row: number
  reason: string
  column?: string
}

/** Throws `usage` if an expression does not type-check against `inputFields`. */
export async function bindOperators(
  specs: readonly OperatorSpec[],
  inputFields: Field[],
  registry: Registry,
): Promise<Operator[]> {
  const operators: Operator[] = []
  for (const spec of specs)
    operators.push(await registry.createOperator(spec, operators.at(-1) ?? { outputFields: inputFields }))
  return operators
}
