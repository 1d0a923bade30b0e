import type { Schema } from '../../columnar/types.js'
import { streamStoredBytes } from '../../datasource/input.js'
import type { ExecutionContext } from '../../execution/context.js'
import type { OutputChunk, OutputSink, WriteSummary } from '../../execution/sink.js'
import type { FormatName, Job } from '../../job/job.js'
import { findFiles } from '../../storage/listing.js'
import { redactUrl } from '../../storage/schemes.js'
import { FileSink } from '../file.js'
import type { WriteSettings } from '../settings.js'
import type { OutputStream } from '../stream.js'
import { OutputVerifier } from './verifier.js'
import type { CopyingWriterSpec } from './writer.js'

/** `--verify` for one file: it writes a temporary file, and copies that to the output once it has been verified. */
export class VerifyingSink implements OutputSink {
  readonly format: FormatName
  readonly textFamily: OutputSink['textFamily']
  private readonly path: string
  private readonly temporarySink: FileSink
  private readonly verifier: OutputVerifier

  constructor(
    job: Job,
    private readonly name: string,
    settings: WriteSettings,
    private readonly destination: () => Promise<OutputStream>,
    private readonly context: ExecutionContext,
  ) {
    this.verifier = new OutputVerifier(job, settings.format, context)
    this.path = context.spillManager.createPath()
    this.temporarySink = new FileSink(this.path, settings, { overwrite: true })
    this.format = settings.format
    this.textFamily = this.temporarySink.textFamily
  }

  async begin(schema: Schema): Promise<CopyingWriterSpec> {
    this.verifier.begin(schema.fields)
    return { kind: 'copying', writer: await this.temporarySink.begin(schema) }
  }

  async appendChunk(chunk: OutputChunk): Promise<void> {
    if (chunk.isCopy) this.verifier.add(chunk)
    else await this.temporarySink.appendChunk(chunk)
  }

  async commit(): Promise<WriteSummary> {
    const { name } = this
    const written = await this.temporarySink.commit()
    const files = await findFiles([this.path])
    await this.verifier.verifyFiles(files, [], name)
    const pipe = await this.destination()
    try {
      for await (const bytes of streamStoredBytes({ kind: 'file', entry: files[0].entry }, name, this.context.signal))
        await pipe.write(bytes)
      await pipe.commit?.()
    } catch (error) {
      await pipe.abort?.()
      throw error
    }
    return { ...written, files: name === '-' ? [] : written.files.map((file) => ({ ...file, path: redactUrl(name) })) }
  }

  abort(): Promise<void> {
    return this.temporarySink.abort()
  }
}
