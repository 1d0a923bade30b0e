import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'

export const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'marquetry-tests')

/**
 * The directory that holds a conda-forge package, installed on first use. `name` may carry a version (`pyspark=2.4.6`),
 * and `args` go to `micromamba create`: more packages, or `--no-deps`.
 */
export function installCondaPackage(name, ...args) {
  return installOnce([name, ...args].join(' '), (directory) => {
    const command = ['create', '-y', '-q', '-p', directory, '--override-channels', '-c', 'conda-forge', name, ...args]
    execFileSync('micromamba', command, { stdio: ['ignore', 'ignore', 'inherit'] })
  })
}

/** Runs `install` unless it has filled this cache directory before. Of several processes one installs, and the rest wait. */
export function installOnce(name, install) {
  const directory = join(CACHE, name.replace(/[^\w.]+/g, '-'))
  const [done, lock] = [`${directory}.done`, `${directory}.lock`]
  mkdirSync(CACHE, { recursive: true })
  while (!existsSync(done)) {
    if (!tryAcquireLock(lock)) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500)
      continue
    }
    try {
      if (existsSync(done)) break
      rmSync(directory, { recursive: true, force: true })
      install(directory)
      writeFileSync(done, '')
    } finally {
      rmSync(lock, { force: true })
    }
  }
  return directory
}

function tryAcquireLock(lock) {
  try {
    writeFileSync(lock, String(process.pid), { flag: 'wx' })
    return true
  } catch (error) {
    if (error.code !== 'EEXIST') throw error
  }
  try {
    process.kill(Number(readFileSync(lock, 'utf8')) || process.pid, 0)
  } catch (error) {
    if (error.code === 'ESRCH') rmSync(lock, { force: true })
  }
  return false
}
