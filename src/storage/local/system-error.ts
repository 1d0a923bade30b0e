import { getSystemErrorMap } from 'node:util'
import { MarquetryError } from '../../job/error.js'
import { createNotFoundError } from '../errors.js'

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as NodeJS.ErrnoException | undefined)?.code ?? '')
}

/** Names the user's path in place of the call and the temporary name that Node's message has. */
export function wrapSystemError(error: unknown, operation: 'read' | 'write' | 'remove', file: string): MarquetryError {
  if (operation === 'read' && hasCode(error, 'ENOENT')) return createNotFoundError(file)
  const description = hasCode(error, 'ENOTDIR', 'EEXIST')
    ? 'a part of its path is a file, not a directory'
    : getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1]
  if (description === undefined) return MarquetryError.from(error)
  return new MarquetryError('io', `cannot ${operation} it: ${description}`, { file }, { cause: error })
}
