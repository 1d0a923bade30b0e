import { createRequire } from 'node:module'
import { expect, onTestFinished, test, vi } from 'vitest'
import { queryDuckDb } from '../../support/duckdb.js'
import { createRandom } from '../../support/random.js'
import { createTestDirectory, ROOT } from '../../support/test-directory.js'

const { convert } = createRequire(ROOT)(`${ROOT}dist/index.cjs`)
const TYPES = {
  k: 'VARCHAR',
  n: 'BIGINT',
  f: 'DOUBLE',
  b: 'BOOLEAN',
  d: 'DATE',
  m: 'DECIMAL(5,2)',
  big: 'BIGINT',
  id: 'BIGINT',
}
const AGGREGATES = [
  'count(*), count(n), sum(n), avg(n), sum(f), avg(f), sum(m), min(k), max(k), min(d), max(f), min(b), max(m)',
  'sum(big), min(big), max(big), count(distinct k)',
  'avg(m), count(k)',
]

function createTable() {
  const { below, chance, pick } = createRandom(3)
  const generators = [
    () =>
      pick([
        '""',
        'a',
        'ab',
        'ba',
        'abc',
        'abcd',
        'abcde',
        'abcdeabcd',
        'abcdXabcd',
        'abcdeabcdeab',
        'abcdeabcdeabc',
        'abcdeabcdXabc',
        '雪',
      ]),
    () => below(7) - 3,
    () => (below(9) - 4) / 4,
    () => chance(0.5),
    () => `2031-0${1 + below(3)}-28`,
    () => `${990 + below(10)}.25`,
    () => (chance(0.002) ? '9223372036854775807' : below(100)),
  ]
  const rows = Array.from({ length: 6000 }, (_, id) => [
    ...generators.map((generate) => (chance(0.1) ? '' : generate())),
    id,
  ])
  return [Object.keys(TYPES), ...rows, ''].join('\n')
}

test.each([
  ['k', 'csv'],
  ['k, b', 'parquet'],
  ['n, f', 'csv'],
  ['d, m', 'parquet'],
  ['id', 'csv'],
])('groups by %s of %s, aggregated in chunks, are those of DuckDB', async (groupBy, format) => {
  const directory = createTestDirectory()
  const csv = directory.write('t.csv', createTable())
  const columns = JSON.stringify(TYPES).replaceAll('"', "'")
  const source = `read_csv('${csv}', columns = ${columns}, header = true, allow_quoted_nulls = false)`
  if (format === 'parquet')
    await queryDuckDb(`copy (from ${source}) to '${directory.path('t.parquet')}' (row_group_size 2048)`)
  vi.stubEnv('MARQUETRY_CHUNK_BYTES', '20000')
  onTestFinished(() => vi.unstubAllEnvs())
  for (const [i, aggregates] of AGGREGATES.entries()) {
    const select = `${groupBy}, ${aggregates.split(', ').map((call, at) => `${call} as a${at}`)}`
    const output = directory.path(`out${i}.parquet`)
    const report = await convert(directory.path(`t.${format}`), output, {
      groupBy,
      select,
      threads: 1,
      type: { m: 'decimal(5,2)' },
    })
    const asText = (query) => queryDuckDb(`select columns(*)::varchar from (${query})`)
    expect(await asText(`from '${output}'`)).toEqual(
      await asText(`select ${select} from ${source} group by ${groupBy} order by min(id)`),
    )
    expect(report).toMatchObject({ rowsRead: 6000, rowsFiltered: 0 })
  }
})
