import type { Schema } from '../columnar/types.js'
import type { OutputBuffer, OutputChunk, Sink, SinkWriterSpec, WriteSummary } from '../execution/sink.js'
import type { SpillBuffer, SpillManager } from '../execution/spill.js'

/** A sink that cannot retract emitted rows. Chunks wait in a spill buffer until the speculation driver releases them. */
export abstract class BufferedSink implements Sink, OutputBuffer {
  abstract readonly isStreaming: boolean
  abstract readonly acceptsNewColumns: boolean
  readonly buffer: OutputBuffer = this
  private readonly spillBuffer: SpillBuffer
  private bufferedChunks: (Omit<OutputChunk, 'bytes'> & { size: number })[] = []
  private isBufferDisabled = false
  private hasEmitted = false

  constructor(spillManager: SpillManager) {
    this.spillBuffer = spillManager.createSpillBuffer()
  }

  /** `isContinuation` is set when rows were emitted under an earlier schema, which they still fit. */
  protected abstract beginOutput(schema: Schema, isContinuation: boolean): Promise<SinkWriterSpec>
  protected abstract emitChunk(chunk: OutputChunk): Promise<void>
  protected abstract finishOutput(): Promise<WriteSummary>

  begin(schema: Schema): Promise<SinkWriterSpec> {
    this.clearBuffer()
    return this.beginOutput(schema, this.hasEmitted)
  }

  async appendChunk(chunk: OutputChunk): Promise<void> {
    if (this.isBufferDisabled) return this.emitChunk(chunk)
    const { bytes, ...rest } = chunk
    this.spillBuffer.append(bytes)
    this.bufferedChunks.push({ ...rest, size: bytes.length })
  }

  async flush(): Promise<void> {
    let offset = 0
    for (const { size, ...rest } of this.bufferedChunks) {
      this.hasEmitted = true
      await this.emitChunk({ ...rest, bytes: this.spillBuffer.read(offset, size) })
      offset += size
    }
    this.clearBuffer()
  }

  async disable(): Promise<void> {
    await this.flush()
    this.isBufferDisabled = true
  }

  async commit(): Promise<WriteSummary> {
    await this.flush()
    return this.finishOutput()
  }

  async abort(): Promise<void> {
    this.clearBuffer()
  }

  private clearBuffer(): void {
    this.bufferedChunks = []
    this.spillBuffer.clear()
  }
}
