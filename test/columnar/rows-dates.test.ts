import { expect, test } from 'vitest'
import { query } from '../../src/index.js'

test('dates that lie a power of two days apart each keep their own text', async () => {
  const dates = [0, 2 ** 15, 2 ** 16, 0, -(2 ** 16), 2 ** 17].map((days) =>
    new Date(days * 864e5).toISOString().slice(0, 10),
  )
  const rows = await query(Buffer.from(`day\n${dates.join('\n')}\n`), { from: 'csv', type: { day: 'date' } }).toArray()
  expect(rows).toEqual(dates.map((day) => ({ day })))
})
