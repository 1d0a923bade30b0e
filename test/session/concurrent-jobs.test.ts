import { expect, test } from 'vitest'
import { formatNdjson, generateArray, marquetry, setChunkBytes } from '../support/library.js'

// Parsers, printers and encoders work in buffers that all the jobs of a thread share.
const FORMATS = ['ndjson', 'json', 'csv', 'parquet', 'orc', 'avro', 'arrow']
const STEPS = {
  'a conversion': {},
  'a filter': {
    where: 'n % 3 > 0 and contains(text, "job")',
    select: 'n, upper(text) as text, share * 2 as twice, day',
  },
  'a sort': { sort: 'text desc, n' },
  'a grouping': { groupBy: 'text', select: 'text, count() as rows, sum(n) as total', sort: 'text' },
}

const rowsOf = (job) =>
  generateArray(300, (i) => ({
    n: job * 1000 + i,
    text: i % 11 === 0 ? null : `job ${job} "says" ${'é'.repeat(job)}${i % 40}`,
    share: (i + job) / 8,
    day: `203${job}-03-${10 + (i % 18)}`,
  }))

test.each(Object.entries(STEPS))('%s gives the same rows while other jobs run on its thread', async (_, steps) => {
  setChunkBytes(2500)
  const encode = (bytes, from, to, more) => marquetry.encode(bytes, { from, to, threads: 1, ...more })
  for (const [index, from] of FORMATS.entries()) {
    const to = FORMATS[(index + 2) % FORMATS.length]
    const inputs = []
    for (let job = 0; job < 3; job++) inputs.push(await encode(formatNdjson(rowsOf(job)), 'ndjson', from))
    const run = async (input) =>
      Buffer.from(await encode(await encode(input, from, to, steps), to, 'ndjson')).toString()
    const alone = []
    for (const input of inputs) alone.push(await run(input))
    expect(new Set(alone).size).toBe(inputs.length)
    expect(await Promise.all(inputs.map(run)), `${from} to ${to}`).toEqual(alone)
  }
})
