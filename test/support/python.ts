import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { ROOT } from './test-directory.js'

export const SHARED = join(ROOT, '../shared')

/** Runs `script` in `directory` with a Python that has pyarrow and Polars, and returns its standard output. */
export function runPython(directory, script, ...args) {
  const options = { cwd: directory, encoding: 'utf8' } as const
  return execFileSync(join(SHARED, 'acceptance/python'), ['-c', script, ...args], options).trim()
}
