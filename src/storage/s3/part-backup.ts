import { type FileHandle, open, unlink } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createTemporaryName } from '../owner.js'

export const MAX_BACKUP_BYTES = 2 ** 30

/**
 * A local copy of the parts of a conditional multipart upload. After a 409 on completion S3 needs a new upload of every
 * part. The copy is optional: it is dropped when it exceeds `MAX_BACKUP_BYTES` or cannot be written.
 */
export class PartBackup {
  private readonly partRanges: { offset: number; length: number }[] = []
  private byteCount = 0
  private file?: Promise<FileHandle>
  private isClosed = false

  get isComplete(): boolean {
    return !this.isClosed
  }

  /** Parts must be added in order. Never throws. */
  async addPart(bytes: Uint8Array): Promise<void> {
    const offset = this.byteCount
    this.partRanges.push({ offset, length: bytes.length })
    this.byteCount += bytes.length
    if (this.isClosed || this.byteCount > MAX_BACKUP_BYTES) return this.close()
    this.file ??= openAnonymousFile()
    const result = await this.file.then((file) => file.write(bytes, 0, bytes.length, offset)).catch(() => undefined)
    if (result?.bytesWritten !== bytes.length) await this.close()
  }

  async *readParts(): AsyncGenerator<Buffer> {
    const file = await (this.file as Promise<FileHandle>)
    for (const { offset, length } of this.partRanges) {
      const { buffer, bytesRead } = await file.read(Buffer.allocUnsafeSlow(length), 0, length, offset)
      if (bytesRead !== length) throw new Error(`read ${bytesRead} of ${length} bytes from the local copy of a part`)
      yield buffer
    }
  }

  /** Never throws. */
  async close(): Promise<void> {
    this.isClosed = true
    await this.file?.then((file) => file.close()).catch(() => {})
  }
}

/** The file has no name, so not even a killed process leaves it behind. */
async function openAnonymousFile(): Promise<FileHandle> {
  const path = join(tmpdir(), createTemporaryName())
  const file = await open(path, 'wx+', 0o600)
  await unlink(path)
  return file
}
