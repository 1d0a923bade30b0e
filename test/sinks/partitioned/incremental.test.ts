import { renameSync, utimesSync } from 'node:fs'
import { expect, test } from 'vitest'
import { createOutputDirectory } from '../../support/output-directory.js'

function createLoadedDirectory() {
  const t = createOutputDirectory()
  const load = (...args) => t.run(['convert', ...args, 'out/', '--to', 'parquet', '--incremental'])
  t.write('in/a.csv', 'k\n1\n')
  load('in')
  return { t, load, readKeys: () => t.readRows().map(({ k }) => k) }
}

test('each input is loaded once, however often it is named', () => {
  const { t, load, readKeys } = createLoadedDirectory()
  t.write('in/b.csv', 'k\n2\n')
  load('in', 'in/b.csv', './in/*.csv')
  load('in')
  expect(readKeys()).toEqual([1, 2])
})

test('a changed input fails before anything is written, unless --on-change says otherwise', () => {
  const { t, load, readKeys } = createLoadedDirectory()
  t.write('in/a.csv', 'k\n1\n3\n')
  t.write('in/b.csv', 'k\n2\n')
  expect(load('in')).toMatchObject({ status: 1, stderr: expect.stringMatching(/a\.csv.*--on-change/) })
  expect(readKeys()).toEqual([1])
  expect(load('in', '--on-change', 'skip').stderr).toContain('a.csv has changed')
  expect(readKeys()).toEqual([1, 2])
  load('in', '--on-change', 'append')
  expect([load('in').status, readKeys()]).toEqual([0, [1, 1, 2, 3]])
})

test('a moved input is not loaded again, and is tracked at its new path', () => {
  const { t, load, readKeys } = createLoadedDirectory()
  renameSync(t.path('in'), t.path('archive'))
  expect(load('archive').stderr).toContain('1 moved input')
  t.write('in/a.csv', 'k\n2\n')
  load('in', 'archive')
  expect(readKeys()).toEqual([1, 2])
  t.write('archive/a.csv', 'k\n1\n3\n')
  expect(load('archive').status).toBe(1)
})

test('distinct files with one name, size and time are both loaded', () => {
  const { t, load, readKeys } = createLoadedDirectory()
  for (const k of [2, 3]) {
    utimesSync(t.write(`in/${k}/data.csv`, `k\n${k}\n`), 1e9, 1e9)
    load('in')
  }
  expect(readKeys()).toEqual([1, 2, 3])
})

test('--limit never records an input as loaded', () => {
  const { t, load, readKeys } = createLoadedDirectory()
  t.write('in/b.csv', 'k\n2\n3\n')
  expect(load('in', '--limit', '1').status).toBe(2)
  t.runOk('convert', 'in/b.csv', 'out/', '--append', '--limit', '0')
  load('in')
  expect(readKeys()).toEqual([1, 2, 3])
})

test('an input that was empty is loaded once it has rows', () => {
  const { t, load, readKeys } = createLoadedDirectory()
  for (const content of ['', 'k\n2\n']) {
    t.write('in/b.csv', content)
    expect(load('in').status).toBe(0)
  }
  expect(readKeys()).toEqual([1, 2])
})
