import type { ByteSource } from '../job/bytes.js'
import { MarquetryError } from '../job/error.js'

/** The errors that all storages share. `file` must contain no secret. */
export function createNotFoundError(file: string): MarquetryError {
  return new MarquetryError('not-found', 'no such file or directory', { file })
}

export function createExistsError(file: string): MarquetryError {
  return new MarquetryError('exists', 'it already exists; --overwrite replaces it', { file })
}

export function createIsDirectoryError(file: string): MarquetryError {
  return new MarquetryError('exists', 'it is a directory; end the output with / to write parts into it', { file })
}

export function createFileChangedError(file: string): MarquetryError {
  return new MarquetryError('io', 'the file changed while it was being read', { file })
}

export function createStagedFileRemovedError(file: string): MarquetryError {
  return new MarquetryError('io', 'another job removed what this one had written, so nothing was changed', { file })
}

export function createNotSeekableError(file: string): MarquetryError {
  return new MarquetryError('io', 'it can be read only from its start', { file })
}

/** Offsets and lengths often come from a file's own bytes, so they are checked before anything is allocated. */
export function checkRange(source: Pick<ByteSource, 'name' | 'size'>, offset: number, length: number): void {
  const areIntegers = Number.isInteger(offset) && Number.isInteger(length)
  if (areIntegers && offset >= 0 && length >= 0 && offset + length <= source.size) return
  const reason = `read of ${length} bytes at offset ${offset} exceeds the file size ${source.size}; the file is truncated or corrupt`
  throw new MarquetryError('data', reason, { file: source.name })
}
