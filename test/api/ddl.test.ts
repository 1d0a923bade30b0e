// test/services/ddl.test.ts runs the statements on Spark.
import { expect, test } from 'vitest'
import { marquetry } from '../support/library.js'
import { createTestDirectory } from '../support/test-directory.js'

/** The statement for a directory whose column `v` has this type. */
async function getDdl(format, type, dialect, options = {}) {
  const directory = `${createTestDirectory().path('table')}/`
  await marquetry.convert([{ k: 1, v: null }], directory, { to: format, type: { v: type }, ...options })
  return marquetry.schemaText(await marquetry.schema(directory), 'ddl', { dialect })
}

test.each([
  ['parquet', 'timestamp(us,local)', 'spark', 'timestamp_ntz'],
  ['parquet', 'timestamp(us,local)', 'hive', 'timestamp'],
  ['parquet', 'time(ms)', 'hive', 'int'],
  ['orc', 'time(ms)', 'athena', 'bigint'],
  ['orc', 'decimal(40,0)', 'spark', 'string'],
  ['avro', 'timestamp(us,utc)', 'hive', 'bigint'],
  ['avro', 'timestamp(ms,utc)', 'athena', 'timestamp'],
  ['avro', 'map<int32,uuid>', 'spark', 'array<struct<`key`:int,`value`:string>>'],
])('%s %s is declared for %s as %s', async (format, type, dialect, expected) => {
  expect(await getDdl(format, type, dialect)).toContain(`\`v\` ${expected}\n`)
})

test.each([
  ['parquet', 'uuid', 'spark', '--compat spark'],
  ['parquet', 'list<time(us)>', 'athena', '--compat spark'],
  ['parquet', 'uint64', 'hive', '--type'],
  ['orc', 'timestamp(us,local)', 'spark', 'Parquet'],
  ['arrow', 'int64', 'spark', 'convert the directory'],
])('%s %s is rejected for %s, naming %s', async (format, type, dialect, remedy) => {
  await expect(getDdl(format, type, dialect)).rejects.toMatchObject({
    code: 'unsupported',
    reason: expect.stringContaining(remedy),
  })
})

test('a column that --compat spark stored as a count is declared as one', async () => {
  const ddl = await getDdl('parquet', 'time(us)', 'spark', { compat: 'spark' })
  expect(ddl).toMatch(/^-- v holds microseconds since midnight.*`v` bigint/s)
})

test("without a dialect the statement is Hive's only if Spark reads the same values through it", async () => {
  expect(await getDdl('parquet', 'date')).toContain('STORED AS PARQUET')
  expect(await getDdl('parquet', 'timestamp(us,local)')).toMatch(/timestamp_ntz.*USING PARQUET/s)
  expect(await getDdl('csv', 'int64')).toMatch(/USING CSV.*LOCATION/s)
  expect(await getDdl('csv', 'int64', 'athena')).toMatch(/OpenCSVSerde.*LOCATION.*skip.header/s)
})

test('a name that an engine would expand as a variable is rejected', async () => {
  const description = await marquetry.schema(Buffer.from(`{"$\{env:HOME}":1}`))
  await expect(marquetry.schemaText(description, 'ddl')).rejects.toThrow('would expand')
})
