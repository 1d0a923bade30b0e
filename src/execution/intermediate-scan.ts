import { formatRowAsJson } from '../columnar/row-text.js'
import { toDenseBatch } from '../columnar/sparse.js'
import type { Field } from '../columnar/types.js'
import { Arena } from '../kernels/arena.js'
import type { IntermediateTable, PartitionReader } from './intermediate-table.js'
import type { ScannedBatch, SegmentReader, TaskContext } from './pipeline.js'
import type { PartitionSegment, Split } from './split.js'
import type { ScanSchema, TableProvider } from './table-provider.js'

export interface IntermediateScanOptions {
  /** Replaces a file name in messages. */
  name: string
  metadata: Record<string, string>
  /** The job's `--rejects`. */
  rejects?: string
}

export function createIntermediateProvider(table: IntermediateTable, options: IntermediateScanOptions): TableProvider {
  const { fields, partitions } = table
  const { name, metadata, rejects } = options
  const byteCount = partitions.reduce((sum, partition) => sum + partition.byteCount, 0)
  const schema: ScanSchema = {
    readPlan: { fields, projection: null, closed: false, verbatim: null, job: { inputs: [], rejects } },
    key: '',
    metadata,
    typeWarnings: [],
    warnings: [],
    unreadColumns: [],
  }
  return {
    properties: {
      inputNames: [name],
      uncompressedBytes: byteCount,
      storedBytes: byteCount,
      maxSplitCount: partitions.length,
      isLocal: true,
      isSelfDescribing: true,
    },
    createScan: async (_, { splitBytes }) => ({
      isSchemaFinal: true,
      getSchema: () => schema,
      createSplits: () => createSplits(table, name, splitBytes),
    }),
  }
}

async function* createSplits(table: IntermediateTable, name: string, splitBytes: number): AsyncGenerator<Split> {
  const { reader, partitions } = table
  for (let next = 0, index = 0; next < partitions.length; index++) {
    const descriptors: unknown[] = []
    let storedBytes = 0
    do {
      storedBytes += partitions[next].byteCount
      descriptors.push(partitions[next++].descriptor)
    } while (next < partitions.length && storedBytes + partitions[next].byteCount <= splitBytes)
    const isFirst = index === 0
    yield { segments: [{ kind: 'partitions', index, inputIndex: 0, name, isFirst, reader, descriptors }], storedBytes }
  }
}

export class IntermediateReader implements SegmentReader<PartitionSegment> {
  private readonly arena = new Arena()

  constructor(
    private readonly reader: PartitionReader,
    private readonly fields: Field[],
  ) {}

  async *readSegment(segment: PartitionSegment, { result, acceptsSparse }: TaskContext): AsyncGenerator<ScannedBatch> {
    result.lineCount = segment.isFirst ? 1 : 0
    for (const descriptor of segment.descriptors) {
      for (const batch of this.reader.readPartition(descriptor)) {
        const firstLine = result.lineCount
        result.lineCount += batch.length
        this.arena.reset()
        yield {
          batch: acceptsSparse ? batch : toDenseBatch(batch, this.arena),
          malformedRecords: [],
          getLine: (row) => firstLine + row,
          getRecordText: (row) => formatRowAsJson(batch, this.fields, row),
        }
      }
    }
  }

  close(): void {
    this.reader.close?.()
  }
}
