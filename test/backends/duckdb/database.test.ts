import { expect, test } from 'vitest'
import { getResourceLimits } from '../../../src/backends/duckdb/database.js'
import { getTableName } from '../../../src/backends/duckdb/tables.js'
import { marquetry } from '../../support/library.js'
import { createTestDirectory } from '../../support/test-directory.js'

test.each([
  ['data/orders.csv.gz', 'orders'],
  ['employee.gz', 'employee'],
  ['s3://bucket/events/', 'events'],
  ['logs/*.json', 'logs'],
  ['sales.2024.parquet', 'sales.2024'],
  ['-', 'stdin'],
])('%s is the table %s', (input, name) => {
  expect(getTableName(input)).toBe(name)
})

test('data far larger than --memory is merged on one thread, which needs the least', () => {
  const job = { memory: 512e6, threads: 2 }
  expect([getResourceLimits(job, 50e6).threads, getResourceLimits(job, 5e9).threads]).toEqual([2, 1])
})

test('--where filters the result of --sql, and prunes no partition of its inputs', async () => {
  const t = createTestDirectory()
  for (const day of [1, 2, 3]) t.write(`sales/day=${day}/rows.csv`, 'amount\n10\n')
  const sql = 'select min(day) as day, sum(amount)::int as total from sales'
  const rows = await marquetry.query(t.path('sales'), { sql, where: 'day = 1' }).toArray()
  expect(rows).toEqual([{ day: 1, total: 30 }])
})
