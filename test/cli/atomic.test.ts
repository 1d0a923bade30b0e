import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync } from 'node:fs'
import { expect, test, vi } from 'vitest'
import { formatNdjson, generateArray } from '../support/library.js'
import { CLI, createTestDirectory } from '../support/test-directory.js'

const ROWS = formatNdjson(generateArray(20_000, (n) => ({ n, pad: `${n}`.repeat(20) })))

function createOldOutput() {
  const t = createTestDirectory()
  t.write('in.ndjson', ROWS)
  t.write('out.csv', 'old\n')
  mkdirSync(t.path('tmp'))
  const expectUntouched = (...others) => {
    expect([t.read('out.csv'), t.list(), t.list('tmp')]).toEqual([
      'old\n',
      ['in.ndjson', 'out.csv', 'tmp', ...others].sort(),
      [],
    ])
  }
  return { t, expectUntouched, env: { ...process.env, TMPDIR: t.path('tmp'), MARQUETRY_CHUNK_BYTES: '100000' } }
}

test.each([
  ['SIGINT', 130],
  ['SIGTERM', 143],
])('%s leaves the old output, and no temporary file', async (signal, status) => {
  const { t, env, expectUntouched } = createOldOutput()
  const child = spawn(process.execPath, [CLI, 'convert', '-', 'out.csv', '--overwrite'], { cwd: t.directory, env })
  child.stdin.on('error', () => {}).write(ROWS.repeat(10))
  await vi.waitFor(() => expect(t.list().length).toBe(4), { timeout: 60_000 })
  child.kill(signal)
  expect(await once(child, 'exit')).toEqual([status, null])
  expectUntouched()
})

test('a write that the disk rejects leaves the old output', () => {
  const { t, env, expectUntouched } = createOldOutput()
  const args = [
    '-c',
    'ulimit -f 100; exec "$@"',
    '-',
    process.execPath,
    CLI,
    'convert',
    'in.ndjson',
    'out.csv',
    '--overwrite',
  ]
  const { status, stderr } = spawnSync('sh', args, { cwd: t.directory, env, encoding: 'utf8' })
  expect([status, stderr]).toEqual([1, expect.stringContaining('out.csv')])
  expectUntouched()
})

test('a worker that crashes leaves the old output', () => {
  const { t, env, expectUntouched } = createOldOutput()
  t.write(
    'crash.cjs',
    `let tasks = 0
    require('node:worker_threads').parentPort?.on('message', ({ method }) => method === 'runTask' && ++tasks === 3 && process.exit(9))`,
  )
  const args = ['-r', './crash.cjs', CLI, 'convert', '-', 'out.csv', '--overwrite', '--threads', '2']
  // With a pipe as input, the main thread runs no tasks.
  const options = { cwd: t.directory, env, encoding: 'utf8', input: t.read('in.ndjson') }
  const { status, stderr } = spawnSync(process.execPath, args, options)
  expect([status, stderr]).toEqual([1, expect.stringContaining('worker thread stopped')])
  expectUntouched('crash.cjs')
})

test('a reader that closes the pipe ends the command quietly', async () => {
  const { t, env } = createOldOutput()
  const child = spawn(process.execPath, [CLI, 'query', 'in.ndjson'], { cwd: t.directory, env })
  child.stdout.once('data', () => child.stdout.destroy())
  const [stderr, [status]] = await Promise.all([child.stderr.toArray(), once(child, 'exit')])
  expect([status, stderr.join('')]).toEqual([0, ''])
})

test('a small input that fails sends nothing down the pipe', () => {
  expect(createTestDirectory().run(['query', '-'], { input: '{"n":1}\n{"n":.5}\n{"n":3}\n' })).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringContaining('stdin, line 2'),
  })
})
