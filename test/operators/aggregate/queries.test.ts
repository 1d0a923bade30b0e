import { expect, test } from 'vitest'
import { decodeSortableJson, encodeSortableJson } from '../../../src/columnar/json-order.js'
import { formatNdjson, marquetry } from '../../support/library.js'
import { createColumn, readValues } from '../../support/random-columns.js'
import { createTestDirectory } from '../../support/test-directory.js'

const runQuery = (name, content, options) =>
  marquetry.query(createTestDirectory().write(name, content), options).toArray()

test('a json column has its numbers in order of value before its strings, in sort, min and max', async () => {
  const input = formatNdjson([10, 'n/a', 9, null, -1.5, 'N'].map((v) => ({ v })))
  const getSorted = async (sort) => (await runQuery('in.ndjson', input, { sort })).map(({ v }) => v)
  expect(await getSorted('v')).toEqual([-1.5, 9, 10, 'N', 'n/a', null])
  expect(await getSorted('v desc')).toEqual(['n/a', 'N', 10, 9, -1.5, null])
  expect(await runQuery('in.ndjson', input, { select: 'min(v) as a, max(v) as b' })).toEqual([{ a: -1.5, b: 'n/a' }])
})

test('the strings that stand for json values on Spark sort in the same order, and keep the text', () => {
  const ascending = ['-10', '-9', '9', '10.0', '"a"', '"a\\u0000"', '"a\\u0000\\u0000b"', '"a b"', '[1]'].map((json) =>
    Buffer.from(json),
  )
  const encoded = readValues(encodeSortableJson(createColumn('json', ascending.toReversed()))).sort(Buffer.compare)
  expect(readValues(decodeSortableJson(createColumn('string', [...encoded, null])))).toEqual([...ascending, null])
})

test.each([
  { where: '"Main Genre" = "Drama"', select: 'n' },
  { select: 'count("Main Genre") as n' },
  { groupBy: '`Main Genre`', select: '"Main Genre", count() as n' },
  { groupBy: 'lower("Main Genre")' },
  { select: 'n', sort: 'lower("Main Genre")' },
])('%j is rejected, although it projects no column of that name', async (options) => {
  await expect(runQuery('in.csv', 'Main Genre,n\nDrama,1\n,2\n', options)).rejects.toMatchObject({
    code: 'usage',
    message: expect.stringContaining('`Main Genre` in backticks'),
  })
})

test('--partition-by rejects a double-quoted column name', async () => {
  const directory = createTestDirectory()
  const input = directory.write('in.csv', 'Main Genre,n\nDrama,1\n')
  const options = { to: 'csv', partitionBy: '"Main Genre"' }
  await expect(marquetry.convert(input, `${directory.path('out')}/`, options)).rejects.toThrow(
    '`Main Genre` in backticks',
  )
})

test('nested values are keys, for groups and for distinct rows', async () => {
  const rows = [{ k: { a: [1, 2] } }, { k: { a: [1] } }, { k: null }, { k: { a: [1, 2] } }, { k: { a: null } }]
  const input = formatNdjson(rows)
  expect((await runQuery('in.ndjson', input, { groupBy: 'k' })).map(({ count }) => count)).toEqual([2, 1, 1, 1])
  expect(await runQuery('in.ndjson', input, { distinct: true })).toEqual(rows.toSpliced(3, 1))
})

test('consecutive jobs with equal plans and schemas each read their own sorted and grouped rows', async () => {
  for (const k of [1, 2]) {
    expect(await runQuery('in.csv', `k\n${k}\n`, { sort: 'k' })).toEqual([{ k }])
    expect(await runQuery('in.csv', `k\n${k}\n`, { groupBy: 'k' })).toEqual([{ k, count: 1 }])
  }
})
