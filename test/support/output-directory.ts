import { readdirSync } from 'node:fs'
import { expect } from 'vitest'
import { formatNdjson, parseLines } from './library.js'
import { createTestDirectory } from './test-directory.js'

/** A temporary directory in which the command writes to, and reads from, the directory `out/`. */
export function createOutputDirectory() {
  const t = createTestDirectory()
  function runOk(...args) {
    const result = t.run(args)
    expect(result.status, result.stderr).toBe(0)
    return result
  }
  const convertText = (from, input, args) => t.run(['convert', '-', 'out/', '--from', from, ...args], { input })
  const dropNulls = (row) => Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null))
  return {
    ...t,
    runOk,
    convertRows: (rows, ...args) => convertText('ndjson', formatNdjson(rows), args),
    convertCsv: (text, ...args) => convertText('csv', text, args),
    /** Sorted by the column `k`, and without nulls. */
    readRows: (input = 'out', ...args) =>
      parseLines(runOk('query', input, ...args).stdout)
        .map(dropNulls)
        .sort((a, b) => a.k - b.k),
    listDataFiles: () =>
      readdirSync(t.path('out'), { recursive: true })
        .filter((name) => name.includes('part-'))
        .sort(),
  }
}
