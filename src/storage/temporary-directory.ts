// A temporary directory's name identifies its process, so that a later process can remove what a killed one left.
import { lstatSync, readdirSync, readlinkSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createOwnerTag, hasProcessExited } from './owner.js'

export const PRIVATE_DIRECTORY_MODE = 0o700
const DIRECTORY_NAME = /^marquetry-([\w.]*)-(\d+)-[\da-f]{12}-(\d+)$/

/** Containers may share a host name and a temporary directory, but not see each other's process ids. */
function getPidNamespace(): string {
  try {
    return readlinkSync('/proc/self/ns/pid').replace(/\D/g, '')
  } catch {
    return '0'
  }
}

/** An unused path in the system's temporary directory. The caller creates it. */
export function createTemporaryDirectoryPath(): string {
  return join(tmpdir(), `marquetry-${createOwnerTag()}-${getPidNamespace()}`)
}

/** Removes this user's temporary directories whose process has exited. Age is no criterion: a job may run for days. */
export function removeOrphanedDirectories(): void {
  const ownNamespace = getPidNamespace()
  try {
    for (const name of readdirSync(tmpdir())) {
      const [, host, pid, namespace] = DIRECTORY_NAME.exec(name) ?? []
      if (namespace !== ownNamespace || !hasProcessExited(host, Number(pid))) continue
      const path = join(tmpdir(), name)
      if (isOwnDirectory(path)) rmSync(path, { recursive: true, force: true })
    }
  } catch {
    // A directory that cannot be listed or removed does not affect this job.
  }
}

/** Whether `path` is a directory of this user's, and not a symbolic link. */
export function isOwnDirectory(path: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false })
  return stats?.isDirectory() === true && stats.uid === (process.geteuid?.() ?? stats.uid)
}
