// Runs each kind of statement that `schema --as ddl` prints for Spark, and compares the values that Spark then reads.
import { afterAll, beforeAll, expect, test } from 'vitest'
import { parseAddress } from '../../src/backends/spark/connect/address.js'
import { createSqlRelation } from '../../src/backends/spark/connect/protocol.js'
import { Session } from '../../src/backends/spark/connect/session.js'
import { marquetry } from '../support/library.js'
import { createTestDirectory } from '../support/test-directory.js'
import { startSpark } from './servers/spark.js'

const { signal } = new AbortController()
const TEXT = 'a,"b"\t\\ \n雪'
/** For each column: its type, its value, and what Spark prints for that in the session's zone, which is UTC+9. */
const COLUMNS = {
  'unit price': ['decimal(10,2)', '1.10', '1.10'],
  text: ['string', TEXT, TEXT],
  empty: ['string', '', ''],
  missing: ['string', null, null],
  big: ['int64', 2n ** 53n + 1n, '9007199254740993'],
  day: ['date', '2031-03-04', '2031-03-04'],
  millis: ['timestamp(ms,utc)', '2031-03-04T05:06:07.008Z', '2031-03-04 14:06:07.008'],
  micros: ['timestamp(us,utc)', '1970-01-01T00:00:01.000002Z', '1970-01-01 09:00:01.000002'],
  local: ['timestamp(us,local)', '1970-01-01T00:00:01.000002', '1970-01-01 00:00:01.000002'],
  nanos: ['timestamp(ns,utc)', '1970-01-01T00:00:01.000000002Z', '1970-01-01T00:00:01.000000002Z'],
  time: ['time(ms)', '00:00:01.002', '00:00:01.002'],
  id: ['uuid', '61616161-6161-6161-6161-616161616161', '61616161-6161-6161-6161-616161616161'],
  unsigned: ['uint64', 2n ** 64n - 1n, '18446744073709551615'],
  part: ['string', 'x y', 'x y'],
}
const PHYSICAL_VALUES = { nanos: '1000000002', time: '1002', id: 'a'.repeat(16) }

let spark
let session
let tableCount = 0

beforeAll(async () => {
  const conf = {
    'spark.sql.catalogImplementation': 'hive',
    'spark.sql.session.timeZone': 'Asia/Tokyo',
    'spark.driver.extraJavaOptions': '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC',
  }
  spark = await startSpark({ master: 'local[1]', conf })
  session = await Session.open(parseAddress(spark.url), signal)
})

afterAll(async () => {
  await session?.close()
  await spark?.stop()
})

async function queryValue(query) {
  for await (const value of session.queryValues(createSqlRelation(query), signal)) return value
}

/** Writes one row of the named columns to a partitioned directory, and returns the directory's name and path. */
async function writeTable(names, options) {
  const table = `table${++tableCount}`
  const directory = `${createTestDirectory().path(table)}/`
  const row = Object.fromEntries(names.map((name) => [name, COLUMNS[name][1]]))
  const type = Object.fromEntries(names.map((name) => [`\`${name}\``, COLUMNS[name][0]]))
  await marquetry.convert([row], directory, { type, partitionBy: 'part', ...options })
  return { table, directory }
}

// biome-ignore format: a table
test.each([
  ['parquet', 'spark', { compat: 'spark' }, [], PHYSICAL_VALUES],
  ['parquet', undefined, {}, ['local', 'nanos', 'time', 'id', 'unsigned'], {}],
  ['orc', 'spark', {}, ['local', 'nanos'], PHYSICAL_VALUES],
  ['avro', 'spark', {}, [], { nanos: '1000000002', time: '1002', micros: '1000002', local: '1000002' }],
  ['csv', 'spark', {}, [], {}],
  ['tsv', 'spark', {}, [], {}],
  ['ndjson', 'spark', {}, [], {}],
])('Spark reads %s through the statement for the dialect %s', async (to, dialect, options, omitted, overrides) => {
  const names = Object.keys(COLUMNS).filter((name) => !omitted.includes(name))
  const { table, directory } = await writeTable(names, { to, ...options })
  const ddl = await marquetry.schemaText(await marquetry.schema(directory), 'ddl', { dialect })
  for (const statement of ddl.split(';\n').slice(0, -1)) await session.executeCommand({ sql: { input: createSqlRelation(statement) } }, signal)
  const casts = names.map((name) => `CAST(\`${to === 'avro' ? name.replace(' ', '_') : name}\` AS STRING)`)
  const values = JSON.parse(await queryValue(`SELECT to_json(array(${casts})) FROM ${table}`))
  expect(values, ddl).toEqual(names.map((name) => overrides[name] ?? COLUMNS[name][2]))
})

test.each(['nanos', 'time', 'id'])('Spark cannot open the column %s without --compat spark', async (name) => {
  const { directory } = await writeTable([name, 'part'], { to: 'parquet' })
  await expect(queryValue(`SELECT to_json(struct(*)) FROM parquet.\`${directory}\``)).rejects.toThrow(/PARQUET|TIME/i)
})
