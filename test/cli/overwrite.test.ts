import { basename } from 'node:path'
import { describe, expect, test } from 'vitest'
import { parseLines } from '../support/library.js'
import { createOutputDirectory } from '../support/output-directory.js'
import { failSystemCall, traceSystemCalls } from '../support/system-calls.js'

describe('an input without rows', () => {
  test.each(['out/', 'out.parquet'])('replaces %s only with --allow-empty', (output) => {
    const t = createOutputDirectory()
    const overwrite = (...args) => t.run(['convert', 'in.csv', output, '--to', 'parquet', '--overwrite', ...args])
    t.write('in.csv', 'k\n1\n')
    overwrite()
    for (const content of ['', 'k\n']) {
      t.write('in.csv', content)
      expect(overwrite()).toMatchObject({ status: 1, stderr: expect.stringContaining('--allow-empty') })
    }
    expect(t.readRows(output)).toEqual([{ k: 1 }])
    overwrite('--allow-empty')
    expect(t.readRows(output)).toEqual([])
  })

  test.each(['csv', 'parquet'])('is not the same as a filter that matches no row of a %s file', (format) => {
    const t = createOutputDirectory()
    t.convertRows([{ k: 1 }], '--to', format)
    t.write('result.csv', 'k\n1\n')
    t.runOk('convert', 'out', 'result.csv', '--overwrite', '--where', 'k > 5')
    expect(t.read('result.csv')).toBe('k\n')
  })

  test('never gives a Parquet file without columns', () => {
    const t = createOutputDirectory()
    t.write('in.json', '[]')
    expect(t.run(['convert', 'in.json', 'out.parquet']).stderr).toContain('no columns')
    t.runOk('convert', 'in.json', 'out/', '--to', 'parquet', '--partition-by', 'p')
    expect([t.list(), t.listDataFiles()]).toEqual([['in.json', 'out'], []])
  })
})

test.each(['--report', '--rejects'])('%s replaces only a file of its own kind', (flag) => {
  const t = createOutputDirectory()
  const convert = (path) => t.run(['convert', 'in.ndjson', 'out.csv', '--overwrite', '--type', 'k=int8', flag, path])
  t.write('in.ndjson', flag === '--rejects' ? '{"k":1}\n{"k":1000}\n' : '{"k":1}\n')
  t.write('data.json', '{"file":"a"}\n')
  expect(convert('data.json')).toMatchObject({ status: 1, stderr: expect.stringContaining(flag) })
  expect([t.read('data.json'), t.list()]).toEqual(['{"file":"a"}\n', ['data.json', 'in.ndjson']])
  expect([convert('side.json').status, convert('side.json').status]).toEqual([0, 0])
})

describe('fsync', () => {
  function traceConvert(t, ...args) {
    const input = '{"k":1}'
    return parseLines(t.run(['convert', '-', ...args], { input, env: traceSystemCalls(t) }).stderr)
  }

  test('precedes the replacement of a file, and is skipped for a new one', () => {
    const t = createOutputDirectory()
    expect(traceConvert(t, 'out.csv').map(([name]) => name)).toEqual(['linkSync', 'unlinkSync'])
    expect(traceConvert(t, 'out.csv', '--overwrite').map(([name]) => name)).toEqual([
      'fdatasync',
      'renameSync',
      'fsync',
    ])
  })

  test('covers the new data file and the commit record before an old file is removed', () => {
    const t = createOutputDirectory()
    t.convertRows([{ k: 1 }], '--to', 'parquet')
    const calls = traceConvert(t, 'out/', '--to', 'parquet', '--overwrite')
    const removal = calls.findIndex(([name, path]) => name === 'unlinkSync' && path.includes('part-'))
    const steps = calls
      .slice(0, removal)
      .filter(([name]) => name !== 'unlinkSync')
      .map(([name, path, target]) => (name === 'fsync' || target ? basename(target ?? path).split('-')[0] : name))
    expect(steps.slice(0, 6)).toEqual(['fdatasync', 'staged', '_marquetry', 'fdatasync', 'commit', '_marquetry'])
  })
})

test.each([
  ['before the commit point', 'linkSync', /commit-/, 1, 1],
  ['while files are moved into place', 'renameSync', /part-/, 3, 2],
  ['while the report is written', 'renameSync', /report\.json/, 3, 2],
])('the exit status of a failure %s tells whether to retry', (_, call, pattern, status, rowCount) => {
  const t = createOutputDirectory()
  t.convertRows([{ k: 1 }], '--to', 'parquet')
  const options = { input: '{"k":2}', env: failSystemCall(t, call, pattern) }
  expect(t.run(['convert', '-', 'out/', '--append', '--report', 'report.json'], options).status).toBe(status)
  expect(t.readRows()).toHaveLength(rowCount)
})
