import { describe, expect, test } from 'vitest'
import { queryDuckDb } from '../../support/duckdb.js'
import { formatNdjson, generateArray, marquetry, setChunkBytes } from '../../support/library.js'
import { createTestDirectory } from '../../support/test-directory.js'

const computeDigest = (query) => queryDuckDb(`select count(*), md5(string_agg(t::varchar, ' ')) from (${query}) t`)

/** The keys are scattered, and take about this many values. */
async function createTable(rows, groups) {
  const directory = createTestDirectory()
  const input = directory.path('in.parquet')
  const key = `nullif(hash(range) % ${groups}, 5)::bigint`
  const columns = `range as id, ${key} as k, 'a longer name ' || ${key} as s, nullif(range % 7, 3) as n`
  await queryDuckDb(`copy (select ${columns} from range(${rows})) to '${input}' (row_group_size 20000)`)
  return [input, directory.path('out.parquet')]
}

test.each([
  ['merged in memory', 200_000, 20_000, undefined],
  ['too many for one task', 150_000, 1e9, undefined],
  ['few for each task, but too many together', 150_000, 1e9, 500_000],
])('groups and distinct rows that are %s are those of DuckDB', async (_, rows, groups, taskBytes) => {
  const [input, output] = await createTable(rows, groups)
  if (taskBytes) setChunkBytes(taskBytes)
  const select = 's, count(*) as c, sum(n) as t, avg(n) as a, max(id) as m'
  await marquetry.convert(input, output, { groupBy: 's', select, threads: 1 })
  expect(await computeDigest(`from '${output}'`)).toEqual(
    await computeDigest(`select ${select} from '${input}' group by s order by min(id)`),
  )

  const options = { distinct: true, select: 'k, s', sort: 'n desc', threads: 2, overwrite: true }
  const { rowsWritten, rowsFiltered, counts } = await marquetry.convert(input, output, options)
  expect(await computeDigest(`from '${output}'`)).toEqual(
    await computeDigest(
      `select k, s from '${input}' group by all order by arg_min_null(n, id) desc nulls last, min(id)`,
    ),
  )
  expect([rowsWritten + rowsFiltered, counts]).toEqual([rows, {}])
})

test('both zeros are one key, and so are all NaNs and all nulls', async () => {
  const directory = createTestDirectory()
  const input = directory.path('in.parquet')
  await queryDuckDb(`copy (select unnest(['0', 'nan', null, '-0.0', '-nan', null, '1'])::double as x) to '${input}'`)
  expect(await marquetry.query(input, { groupBy: 'x' }).toArray()).toEqual([
    { x: 0, count: 2 },
    { x: Number.NaN, count: 2 },
    { x: null, count: 2 },
    { x: 1, count: 1 },
  ])
})

test('exploded rows that repeat count as filtered', async () => {
  const directory = createTestDirectory()
  const input = directory.write('in.ndjson', '{"t":["a","b","a","a"]}\n{"t":["a","a"]}\n{"t":[]}\n')
  const report = await marquetry.convert(input, directory.path('out.csv'), { explode: 't', distinct: true })
  expect([directory.read('out.csv'), report.rowsFiltered]).toEqual(['t\na\nb\n', 1 + 4])
})

describe('groups that exceed the memory limit', () => {
  const ROWS = 160_000
  /** Most rows have keys of their own. The others share a few, some with several bit patterns. */
  async function createMixedTable() {
    const directory = createTestDirectory()
    const input = directory.path('in.parquet')
    const common = (values, rare) => `if(range % 10 = 0, [${values}, null][1 + (hash(range) % 4)::int], ${rare})`
    const columns = [
      'range as id',
      `${common("'-0.0'::double, 0, 'nan'::double", 'range / 7')} as f`,
      `${common("'', 'a' || chr(0), repeat('x', 300)", "'name ' || range")} as s`,
      'range % 4 = 0 as b',
      '(range % 1000 / 100)::decimal(9, 2) as d',
      '(4611686018427387904 + range)::bigint as big',
    ]
    await queryDuckDb(`copy (select ${columns} from range(${ROWS})) to '${input}' (row_group_size 20000)`)
    return [input, directory.path('out.parquet')]
  }

  test.each([
    ['in the order of their first rows', 'sum(d)', undefined, undefined],
    ['up to a limit', 'avg(id)', undefined, 1000],
    ['sorted, with ties in that order', 'min(d)', 'a desc', undefined],
    ['sorted, up to a limit', 'max(s)', 'c desc', 50],
    ['with sums past 2^53', 'sum(big)::varchar', undefined, undefined],
    ['with a distinct count', 'count(distinct d)', undefined, undefined],
  ])('come as from DuckDB: %s', async (_, aggregate, sort, limit) => {
    const [input, output] = await createMixedTable()
    const select = `s, b, min(id) as first, count(*) as c, ${aggregate} as a`
    const ownSelect = select.replace('::varchar', '')
    await marquetry.convert(input, output, { groupBy: 'f, s, b', select: ownSelect, sort, limit, threads: 2 })
    const order = `order by ${sort ? `${sort}, ` : ''}first limit ${limit ?? ROWS}`
    expect(await computeDigest(`from '${output}'`)).toEqual(
      await computeDigest(`select ${select} from '${input}' group by f, s, b ${order}`),
    )
  })

  test.each([
    ['all rows', 'count(distinct s) as a, count(*) as c, avg(id) as m', undefined],
    ['a few groups', 'b, count(distinct f) as a, count(f) as c, min(s) as m', 'b'],
    ['a key itself', 's, count(distinct s) as a', 's'],
    ['two columns', 'b, count(distinct f) as a, count(distinct s) as c', 'b'],
  ])('give the distinct counts of %s', async (_, select, groupBy) => {
    const [input, output] = await createMixedTable()
    await marquetry.convert(input, output, { groupBy, select, threads: 2 })
    const grouped = groupBy ? `group by ${groupBy} order by min(id)` : ''
    expect(await computeDigest(`from '${output}'`)).toEqual(
      await computeDigest(`select ${select} from '${input}' ${grouped}`),
    )
  })

  test('restart when a late row changes a type and adds a column', async () => {
    const directory = createTestDirectory()
    const rows = [...generateArray(ROWS, (i) => ({ k: i % 150_000 })), { k: 0.5, late: 'x' }]
    setChunkBytes(400_000)
    const options = { distinct: true, threads: 2 }
    const report = await marquetry.convert(
      directory.write('in.ndjson', formatNdjson(rows)),
      directory.path('out.csv'),
      options,
    )
    expect(directory.read('out.csv') === `k,late\n${generateArray(150_000, (k) => `${k}.0,\n`).join('')}0.5,x\n`).toBe(
      true,
    )
    expect(report.rowsFiltered).toBe(ROWS - 150_000)
  })
})

test('a key larger than the memory limit keeps its count and its position', async () => {
  const size = 70_000_000
  const rows = [
    { k: 'b', n: 2 },
    { k: 'a', n: size },
    { k: 'b', n: 2 },
    { k: 'c', n: 1 },
  ]
  const options = { groupBy: 'repeat(k, n) as s', select: 'length(s) as size, count(*) as c' }
  expect(await marquetry.query(rows, options).toArray()).toEqual([
    { size: 2, c: 2 },
    { size, c: 1 },
    { size: 1, c: 1 },
  ])
})
