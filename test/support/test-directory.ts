import { spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { onTestFinished } from 'vitest'

export const ROOT = fileURLToPath(new URL('../..', import.meta.url))
export const CLI = join(ROOT, 'dist/cli.cjs')

/** A temporary directory that is removed after the test, and a runner for the built command inside it. */
export function createTestDirectory() {
  const directory = mkdtempSync(join(tmpdir(), 'marquetry-test-'))
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }))
  const path = (name) => join(directory, name)
  return {
    directory,
    path,
    write(name, content) {
      mkdirSync(dirname(path(name)), { recursive: true })
      writeFileSync(path(name), content)
      return path(name)
    },
    read: (name) => readFileSync(path(name), 'utf8'),
    list: (name = '.') => readdirSync(path(name)).sort(),
    run(args, { input = '', env = {} } = {}) {
      const options = { cwd: directory, input, env: { ...process.env, ...env }, maxBuffer: 2 ** 30 }
      const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...args], options)
      return { status, bytes: stdout, stdout: stdout.toString(), stderr: stderr.toString() }
    },
  }
}
