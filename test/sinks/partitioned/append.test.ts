import { chmodSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { queryDuckDb } from '../../support/duckdb.js'
import { createOutputDirectory } from '../../support/output-directory.js'

describe('the recorded schema of text files', () => {
  test.each(['csv', 'tsv'])('keeps the types of %s files under a partition filter', (format) => {
    const t = createOutputDirectory()
    t.convertCsv('k,p,v\n1,a,1.10\n2,b,1.2.3\n', '--to', format, '--partition-by', 'p')
    expect(t.readRows('out', '--where', "p == 'a'", '--report', 'report.json')).toEqual([{ k: 1, p: 'a', v: '1.10' }])
    expect(JSON.parse(t.read('report.json')).rowsRead).toBe(1)
    expect(t.readRows('out/p=a', '--select', 'v')).toEqual([{ v: '1.10' }])
  })

  test('is replaced by a scan of every partition where a record has none', () => {
    const t = createOutputDirectory()
    t.convertCsv('k,p,v\n1,a,1.10\n2,b,1.2.3\n', '--to', 'csv', '--partition-by', 'p')
    t.write('out/_marquetry/commit-000000000001', '')
    expect(t.readRows('out', '--where', "p == 'a'")).toEqual([{ k: 1, p: 'a', v: '1.10' }])
  })

  test.each(['csv', 'ndjson', 'json'])('gives back every type from %s', (format) => {
    const t = createOutputDirectory()
    const row = {
      k: 1,
      s: '7',
      e: '',
      d: 1.5,
      b: 'AQI=',
      u: '123e4567-e89b-12d3-a456-426614174000',
      l: [1],
      o: { a: 'x' },
    }
    const types = ['k=int8', 'd=decimal(4,2)', 'b=binary', 'u=uuid'].flatMap((type) => ['--type', type])
    t.convertRows([{ ...row, at: '2031-03-04T05:06:07.10Z' }, { k: 2 }], '--to', format, ...types)
    expect(t.readRows()).toEqual([{ ...row, at: '2031-03-04T05:06:07.10Z' }, { k: 2 }])
    expect(t.runOk('schema', 'out').stdout).toMatch(/int8.*decimal\(4,2\).*binary.*uuid/s)
  })

  test.each(['csv', 'ndjson'])('leaves an all-null %s column comparable with any type', (format) => {
    const t = createOutputDirectory()
    t.convertRows([{ k: 1, z: null }], '--to', format)
    expect(t.readRows('out', '--where', 'z > 1 or k == 1')).toEqual([{ k: 1 }])
  })

  test('does not describe a file that someone else added', () => {
    const t = createOutputDirectory()
    t.convertCsv('k\n1\n', '--to', 'csv')
    t.write('out/more.csv', 'k,extra\n2.5,x\n')
    expect(t.readRows()).toEqual([{ k: 1 }, { k: 2.5, extra: 'x' }])
  })

  test('spares --append a scan of the existing files', () => {
    const t = createOutputDirectory()
    t.convertCsv('k\n1\n', '--to', 'csv')
    t.write(`out/${t.listDataFiles()[0]}`, 'k\n"unterminated')
    expect(t.convertCsv('k\n2\n', '--append').status).toBe(0)
  })
})

test.each(['csv', 'parquet'])('a stored string type takes precedence over inference, in %s', (format) => {
  const t = createOutputDirectory()
  t.convertCsv('k,zip,v,day\n1,00501,x,x\n', '--to', format)
  expect(t.convertCsv('k,zip,v,day\n2,10001,1.10,25/03/2031\n', '--append', '--where', 'k > 1').stderr).toBe('')
  expect(t.readRows()[1]).toEqual({ k: 2, zip: '10001', v: '1.10', day: '25/03/2031' })
})

test('--compat spark persists through an append, a rewrite and a compaction', async () => {
  const t = createOutputDirectory()
  const id = '123e4567-e89b-12d3-a456-426614174000'
  const readTypes = () =>
    queryDuckDb(`SELECT logical_type AS type FROM parquet_schema('${t.path('out/*.parquet')}') WHERE name = 'id'`)
  t.convertRows([{ id, b: null }], '--to', 'parquet', '--type', 'id=uuid', '--compat', 'spark')
  t.convertRows([{ id, b: 1 }], '--append', '--type', 'id=uuid')
  expect(await readTypes()).toEqual([{ type: null }, { type: null }])
  t.runOk('compact', 'out')
  expect(await readTypes()).toEqual([{ type: null }])
})

describe('an all-null column', () => {
  test('is rewritten once it has a type, so that DuckDB compares numbers', async () => {
    const t = createOutputDirectory()
    t.convertRows([{ k: 1, p: 1, b: null, o: { c: null }, later: null }], '--to', 'parquet', '--partition-by', 'p')
    const [first] = t.listDataFiles()
    chmodSync(t.path(`out/${first}`), 0o600)
    const rows = [9, 10].map((b) => ({ k: b, p: 2, b, o: { c: b } }))
    expect(t.convertRows(rows, '--append').stderr).toContain('rewrote 1 older file')
    const query = `SELECT max(b)::text AS b, max(o.c)::text AS c FROM read_parquet('${t.path('out/*/*.parquet')}', union_by_name = true)`
    expect(await queryDuckDb(query)).toEqual([{ b: '10', c: '10' }])
    expect(statSync(t.path(`out/${first}`)).mode & 0o777).toBe(0o600)
    expect(t.convertRows([{ k: 11, p: 2, later: true }], '--append').stderr).toContain('rewrote 2 older files')
  })

  test.each(['orc', 'avro', 'arrow', 'csv', 'ndjson'])('accepts a type in %s', (format) => {
    const t = createOutputDirectory()
    t.convertRows([{ k: 1, b: null }], '--to', format)
    t.convertRows([{ k: 2, b: 9 }], '--append')
    expect(t.readRows()).toEqual([{ k: 1 }, { k: 2, b: 9 }])
    expect(t.runOk('schema', 'out').stdout).toMatch(/b\s+int64/)
  })
})

describe('--widen', () => {
  test.each([['parquet'], ['orc'], ['csv', '--compression', 'gzip'], ['ndjson']])(
    'rewrites older %s files',
    (...format) => {
      const t = createOutputDirectory()
      t.convertCsv('k,v,zip\n1,20,10001\n', '--to', ...format)
      const { status, stderr } = t.convertCsv('k,v,zip\n2,20.5,00501\n', '--append', '--widen')
      expect([status, stderr]).toEqual([0, expect.stringContaining('v widens from int64 to float64')])
      expect(t.readRows()).toEqual([
        { k: 1, v: 20, zip: '10001' },
        { k: 2, v: 20.5, zip: '00501' },
      ])
      expect(t.list('out/_marquetry')).toHaveLength(2)
    },
  )

  test('is named by the error, and leaves one type for DuckDB and the --incremental state', async () => {
    const t = createOutputDirectory()
    const load = (...args) => t.run(['convert', 'in', 'out/', '--to', 'parquet', '--incremental', ...args])
    t.write('in/a.csv', 'k,v\n1,20\n')
    load()
    for (const value of ['00501', '20.5']) {
      t.write('in/b.csv', `k,v\n2,${value}\n`)
      expect(load().stderr).toMatch(/^(?!.*--type).*column v.*--widen/)
    }
    load('--widen', '--rejects', 'bad.ndjson')
    expect(load().stderr).toContain('skipped 2 inputs')
    expect(await queryDuckDb(`SELECT sum(v) AS total FROM '${t.path('out/*.parquet')}'`)).toEqual([{ total: 40.5 }])
  })

  test('keeps a type that holds every new value', () => {
    const t = createOutputDirectory()
    t.convertCsv('k,price\n1,1.25\n', '--to', 'parquet', '--type', 'price=decimal(6,2)')
    expect(t.convertCsv('k,price\n2,2.5\n', '--append', '--widen').stderr).toBe('')
    expect(t.runOk('schema', 'out').stdout).toContain('decimal(6,2)')
  })

  test('restarts a long pipe whose last value does not fit', () => {
    const t = createOutputDirectory()
    t.convertCsv('k\n1\n', '--to', 'parquet')
    expect(t.convertCsv(`k\n${'1\n'.repeat(700_000)}0.5\n`, '--append', '--widen').status).toBe(0)
    expect(t.readRows('out', '--select', 'sum(k) as total')).toEqual([{ total: 700_001.5 }])
  })

  test.each(['parquet', 'csv'])(
    'changes nothing if a value in an older %s file does not fit the wider type',
    (format) => {
      const t = createOutputDirectory()
      t.convertCsv('k\n9007199254740993\n', '--to', format)
      const before = readFileSync(t.path(`out/${t.listDataFiles()[0]}`))
      expect(t.convertCsv('k\n0.5\n', '--append', '--widen')).toMatchObject({
        status: 1,
        stderr: expect.stringContaining('9007199254740993'),
      })
      expect(t.listDataFiles().map((name) => readFileSync(t.path(`out/${name}`)))).toEqual([before])
      expect(t.list('out/_marquetry')).toHaveLength(1)
    },
  )

  test('does not change a partition column', () => {
    const t = createOutputDirectory()
    t.convertCsv('k,zip\n1,10001\n', '--to', 'parquet', '--partition-by', 'zip')
    expect(t.convertCsv('k,zip\n2,00501\n', '--append', '--widen').stderr).toContain('--widen cannot')
  })
})

test.each([
  ['empty.json', '[]'],
  ['empty.csv', ''],
  ['header.csv', 'other\n'],
])('appending %s adds nothing, whatever --where names', (name, content) => {
  const t = createOutputDirectory()
  t.convertRows([{ k: 1, p: 1 }], '--to', 'parquet', '--partition-by', 'p')
  writeFileSync(t.path(name), content)
  t.runOk('convert', name, 'out/', '--append', '--where', 'amount > 1')
  expect(t.listDataFiles()).toHaveLength(1)
})
