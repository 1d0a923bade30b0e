import { createReadStream, createWriteStream } from 'node:fs'
import type { Readable, Writable } from 'node:stream'
import { finished } from 'node:stream/promises'
import { MarquetryError } from '../../job/error.js'
import { createNotSeekableError } from '../errors.js'
import type { OpenFile, PendingFile } from '../storage.js'
import { wrapSystemError } from './system-error.js'

const STANDARD_STREAMS = ['/dev/stdin', '/dev/stdout', '/dev/stderr']

/**
 * The descriptor of this process that a path stands for. Such a path is used as it is, never reopened or replaced: it
 * may lead to a socket, or to a file that the shell opened for appending.
 */
export function getFileDescriptor(path: string): number | undefined {
  if (STANDARD_STREAMS.includes(path)) return STANDARD_STREAMS.indexOf(path)
  const match = /^\/(?:dev|proc\/self)\/fd\/(\d+)$/.exec(path)
  return match ? Number(match[1]) : undefined
}

/** A pipe or a device, read once from its start. */
export function openDevice(path: string, signal?: AbortSignal): OpenFile {
  const fd = getFileDescriptor(path)
  return {
    name: path,
    size: 0,
    read: () => Promise.reject(createNotSeekableError(path)),
    async *stream(): AsyncIterable<Uint8Array> {
      const source: Readable = fd === 0 ? process.stdin : createReadStream(path, { fd, autoClose: fd === undefined })
      const cancel = (): void => void source.destroy(new MarquetryError('aborted', 'the job was cancelled'))
      signal?.throwIfAborted()
      signal?.addEventListener('abort', cancel)
      try {
        yield* source
      } catch (error) {
        throw wrapSystemError(error, 'read', path)
      } finally {
        signal?.removeEventListener('abort', cancel)
      }
    },
    async close(): Promise<void> {},
  }
}

/** A pipe or a device, whose writes are unbuffered and cannot be rolled back. */
export function createDevice(path: string): PendingFile {
  const fd = getFileDescriptor(path)
  const standard = fd === 1 ? process.stdout : fd === 2 ? process.stderr : undefined
  const sink: Writable = standard ?? createWriteStream(path, { fd, autoClose: fd === undefined })
  // A failure reaches the caller through the callback of `write`.
  sink.once('error', () => {})
  return {
    write: (bytes) =>
      new Promise((resolve, reject) => {
        sink.write(bytes, (error) =>
          error ? reject(wrapSystemError(sink.errored ?? error, 'write', path)) : resolve(),
        )
      }),
    async commit(): Promise<void> {
      if (fd !== undefined) return
      await finished(sink.end()).catch((error) => Promise.reject(wrapSystemError(error, 'write', path)))
    },
    async abort(): Promise<void> {
      if (fd === undefined) sink.destroy()
    },
  }
}
