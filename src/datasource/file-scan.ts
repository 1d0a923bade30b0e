import { MAX_SPECULATIVE_COLUMNS } from '../execution/speculation/driver.js'
import type { Split, SplitSizes } from '../execution/split.js'
import type { Sampler, ScanRequest, ScanSchema, TableScan } from '../execution/table-provider.js'
import type { TaskResult } from '../execution/task.js'
import type { ReadPlan } from '../formats/reader.js'
import { FORMATS } from '../formats/registry.js'
import { createTypeStatistics, type TypeStatistics } from '../inference/type-statistics.js'
import { MarquetryError } from '../job/error.js'
import { estimateUncompressedBytes, type Input } from './input.js'
import type { SchemaResolver } from './schema-resolver.js'
import type { Splitter } from './splitter.js'

/** Many columns are probably sparse, so a large input of them gets a longer sample. */
const SAMPLE_BYTES_PER_COLUMN = 512
const MIN_INPUT_BYTES_FOR_LONG_SAMPLE = 32 * 2 ** 20
/** A second pass over a smaller input takes little longer than sampling its tail. */
const MIN_INPUT_BYTES_FOR_TAIL_SAMPLE = 8 * 2 ** 20
const TAIL_SAMPLE_BYTES = 2 ** 16

export class FileScan implements TableScan {
  constructor(
    private readonly inputs: readonly Input[],
    private readonly resolver: SchemaResolver,
    private readonly splitter: Splitter,
    private readonly request: ScanRequest,
    private readonly sizes: SplitSizes,
  ) {}

  get isSchemaFinal(): boolean {
    return this.resolver.isFinal
  }

  getSchema(): ScanSchema {
    return this.resolver.getSchema()
  }

  createSplits(): AsyncGenerator<Split> {
    return this.splitter.createSplits()
  }

  recycleSplit(split: Split): void {
    this.splitter.recycleSplit(split)
  }

  addStatistics({ typeStatistics }: TaskResult): void {
    this.resolver.addStatistics(typeStatistics)
  }

  endPass(): void {
    this.resolver.dropSpeculativeStatistics()
  }

  applyLayoutHint(inputIndex: number, hint: string): void {
    addLayoutHint(this.inputs[inputIndex], hint)
    this.resolver.reset()
  }

  disableReplay(): void {
    for (const { source } of this.inputs) if (source.kind === 'stream') source.disableReplay?.()
  }

  async sampleSchema(sampler: Sampler): Promise<void> {
    const { resolver, sizes } = this
    const initialPlan = this.getSchema().readPlan
    for (const split of sampler.headSplits)
      resolver.addStatistics(await sampleHead(sampler, this.getSchema().readPlan, split, sizes.sampleBytes))
    const columnCount = this.getSchema().readPlan.fields.length
    const totalBytes = this.inputs.reduce((sum, input) => sum + estimateUncompressedBytes(input), 0)
    const isSpeculationUseful = columnCount <= MAX_SPECULATIVE_COLUMNS
    const longSampleBytes = columnCount * SAMPLE_BYTES_PER_COLUMN
    if (isSpeculationUseful && longSampleBytes > sizes.sampleBytes && totalBytes > MIN_INPUT_BYTES_FOR_LONG_SAMPLE)
      resolver.addStatistics(await sampleHead(sampler, initialPlan, sampler.firstSplit, longSampleBytes))
    await this.findUnreadColumns(sampler)
    if (isSpeculationUseful && sampler.allowsSpeculation && totalBytes > MIN_INPUT_BYTES_FOR_TAIL_SAMPLE)
      await this.sampleTail(sampler)
  }

  /**
   * A field that appears or widens midway usually stays so, and knowing it saves a second pass. The sample may start
   * inside a record, so its statistics are only speculative.
   */
  private async sampleTail(sampler: Sampler): Promise<void> {
    const split = this.splitter.createTailSplit(sampler.firstSplit, TAIL_SAMPLE_BYTES)
    if (split === undefined) return
    const result = await sampler.readSample(this.getSchema().readPlan, split, TAIL_SAMPLE_BYTES)
    if (result.error === undefined && result.wrongLayout === undefined && result.rejects.length === 0)
      this.resolver.addSpeculativeStatistics(result.typeStatistics)
  }

  /** If a referenced column is missing, collects the names to suggest. A single CSV file has no others, so it fails now. */
  private async findUnreadColumns(sampler: Sampler): Promise<void> {
    const { inputs, resolver } = this
    const { readPlan } = this.getSchema()
    const referenced = readPlan.projection ?? this.request.computedColumns ?? []
    if (referenced.every((name) => readPlan.fields.some((field) => field.name === name))) return
    const unprojectedPlan = { ...readPlan, fields: [], projection: null }
    const { fields } = await sampleHead(sampler, unprojectedPlan, sampler.firstSplit, this.sizes.sampleBytes)
    resolver.unreadColumns = fields?.map(({ name }) => name) ?? []
    if (inputs.length === 1 && FORMATS[inputs[0].format].family === 'csv' && resolver.unreadColumns.length > 0)
      await sampler.validateSchema()
  }
}

/** Makes the next layout detection for `input` avoid the layout that `hint` disproved. */
export function addLayoutHint(input: Input, hint: string): void {
  if (input.kind !== 'text' || input.layoutHints.includes(hint))
    throw new MarquetryError('data', 'no layout is valid for the whole file', { file: input.name })
  input.layoutHints.push(hint)
}

/** Errors are left to the pass, which knows their lines and whether a limit ends the scan before them. */
async function sampleHead(sampler: Sampler, plan: ReadPlan, split: Split, byteCount: number): Promise<TypeStatistics> {
  const { typeStatistics, wrongLayout } = await sampler.readSample(plan, split, byteCount)
  return wrongLayout === undefined ? typeStatistics : createTypeStatistics()
}
