import type { Batch, RejectRow } from '../../columnar/batch.js'
import { createRowRange, takeBatch } from '../../columnar/take.js'
import type { OutputChunk, SinkWriter } from '../../execution/sink.js'
import { type FileWriterSpec, RawBatchWriter } from '../writers.js'

export interface CopyingWriterSpec {
  kind: 'copying'
  writer: FileWriterSpec
}

/** Serializes the rows that `--verify` compares the output with. */
export class RowCopier {
  private readonly rawWriter = new RawBatchWriter(0);

  /** Yields the chunks of `write`, and then a copy of the rows of `batch` that it did not reject. */
  *writeWithCopy(
    write: (onInvalidRow: RejectRow) => Iterable<OutputChunk>,
    batch: Batch,
    onInvalidRow: RejectRow,
  ): Generator<OutputChunk> {
    const rejectedRows = new Set<number>()
    yield* write((row, reason, column) => {
      rejectedRows.add(row)
      onInvalidRow(row, reason, column)
    })
    const isWritten = (row: number): boolean => !rejectedRows.has(row)
    const written =
      rejectedRows.size === 0 ? batch : takeBatch(batch, createRowRange(0, batch.length).filter(isWritten))
    for (const chunk of this.rawWriter.writeBatch(written)) yield { ...chunk, isCopy: true }
  }
}

/** Sends a copy of every row that `writer` accepts. */
export class CopyingWriter implements SinkWriter {
  private readonly copier = new RowCopier()

  constructor(private readonly writer: SinkWriter) {}

  writeBatch(batch: Batch, onInvalidRow: RejectRow): Iterable<OutputChunk> {
    return this.copier.writeWithCopy((onRejected) => this.writer.writeBatch(batch, onRejected), batch, onInvalidRow)
  }

  flush(): Iterable<OutputChunk> {
    return this.writer.flush()
  }

  discard(): void {
    this.writer.discard()
  }

  close(): void {
    this.writer.close?.()
  }
}
