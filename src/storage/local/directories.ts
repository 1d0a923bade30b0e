import { closeSync, existsSync, fsync, mkdirSync, openSync, rmdirSync } from 'node:fs'
import { dirname } from 'node:path'
import { promisify } from 'node:util'
import { findMissingDirectories } from './paths.js'
import { hasCode } from './system-error.js'

/** Directories created for uncommitted files. Several files may share one; the last to abort removes it. */
const uncommittedDirectories = new Set<string>()

/** Creates the absolute path `directory` and its missing ancestors. */
export function createDirectory(directory: string): void {
  const missing = findMissingDirectories(directory, existsSync)
  if (missing.length > 0) mkdirSync(directory, { recursive: true })
  for (const created of missing) uncommittedDirectories.add(created)
}

/** Reverts `createDirectory`, as far as the directories are empty. */
export function rollBackDirectory(directory: string): void {
  for (let path = directory; uncommittedDirectories.has(path) && removeIfEmpty(path); path = dirname(path)) {
    uncommittedDirectories.delete(path)
  }
}

/** Keeps a directory that now has a committed file. With `durable`, syncs every directory entry that leads to it. */
export async function commitDirectory(directory: string, durable = false): Promise<void> {
  const modified = [directory]
  for (let path = directory; uncommittedDirectories.delete(path); path = dirname(path)) modified.push(dirname(path))
  if (durable) await Promise.all(modified.map(syncDirectory))
}

export function removeIfEmpty(directory: string): boolean {
  try {
    rmdirSync(directory)
    return true
  } catch {
    return false
  }
}

export async function syncDirectory(directory: string): Promise<void> {
  try {
    // Only fsync can block for long, and each call through the thread pool adds to a commit's latency.
    const descriptor = openSync(directory, 'r')
    await promisify(fsync)(descriptor).finally(() => closeSync(descriptor))
  } catch (error) {
    // Windows and some network file systems cannot sync a directory, and an emptied one may have been removed.
    if (!hasCode(error, 'ENOENT', 'EISDIR', 'EPERM', 'EINVAL', 'ENOTSUP')) throw error
  }
}
