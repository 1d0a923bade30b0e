import { spawnSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { CLI, createTestDirectory, ROOT } from '../support/test-directory.js'

function runLimited(directory, script, ...args) {
  const options = { cwd: directory, encoding: 'utf8' }
  return spawnSync('bash', ['-c', `ulimit -v 4000000 && ${script}`, process.execPath, ...args], options)
}

test.runIf(process.platform === 'linux')(
  'the command runs on threads under ulimit -v, and keeps its exit status',
  () => {
    const t = createTestDirectory()
    t.write('in.csv', `k,s\n${'1,some text\n'.repeat(1_000_000)}`)
    expect(runLimited(t.directory, '"$0" "$1" convert <(cat in.csv) out.parquet --threads 2', CLI).status).toBe(0)
    expect(t.run(['query', 'out.parquet', '--select', 'count() as n', '--to', 'csv']).stdout).toBe('n\n1000000\n')
    expect(runLimited(t.directory, '"$0" "$1" convert in.csv out.parquet --bogus', CLI).status).toBe(2)
  },
)

test.runIf(process.platform === 'linux')('under ulimit -v the library names the flag that it needs', () => {
  const t = createTestDirectory()
  t.write('in.csv', 'k\n1\n')
  const program = `require(${JSON.stringify(`${ROOT}dist/index.cjs`)}).convert('in.csv', 'out.parquet')`
  expect(runLimited(t.directory, '"$0" -e "$1"', program).stderr).toMatch(/--disable-wasm-trap-handler/)
  expect(runLimited(t.directory, '"$0" --disable-wasm-trap-handler -e "$1"', program).status).toBe(0)
})
