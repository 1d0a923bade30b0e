import { readFileSync } from 'node:fs'
import { parquetWriteBuffer } from 'hyparquet-writer'
import { expect, test } from 'vitest'
import { reader } from '../../../src/formats/parquet/reader.js'
import { queryDuckDb } from '../../support/duckdb.js'
import { generateArray, marquetry } from '../../support/library.js'
import { createTestDirectory } from '../../support/test-directory.js'

const ROW_COUNT = 150_000
const PADDING = 'x'.repeat(100)

const createRow = (row) => ({
  id: row,
  text: row % 7 === 0 ? null : `${PADDING}${row}`,
  kind: row % 5 === 0 ? null : `kind ${row % 11}`,
  flag: row % 3 === 0,
  items: row % 13 === 0 ? null : generateArray(row % 4, (index) => row + index),
})

/** One page for each column. */
async function writeWithDuckDb(path) {
  const columns = [
    'range::int as id',
    `case when range % 7 > 0 then '${PADDING}' || range end as text`,
    "case when range % 5 > 0 then 'kind ' || range % 11 end as kind",
    'range % 3 = 0 as flag',
    'case when range % 13 > 0 then range(range, range + range % 4)::int[] end as items',
  ]
  await queryDuckDb(`copy (select ${columns} from range(${ROW_COUNT})) to '${path}' (row_group_size 1000000)`)
  return readFileSync(path)
}

/** Many pages for each column. */
function writeWithHyparquet() {
  const rows = generateArray(ROW_COUNT, createRow)
  const types = { id: 'INT32', text: 'STRING', kind: 'STRING', flag: 'BOOLEAN' }
  const columnData = Object.entries(types).map(([name, type]) => ({ name, type, data: rows.map((row) => row[name]) }))
  return Buffer.from(parquetWriteBuffer({ columnData, rowGroupSize: ROW_COUNT, pageSize: 50_000 }))
}

function getValue(column, row) {
  if (column.isNull(row)) return null
  if (column.type.kind === 'string') return column.getString(row)
  if (column.type.kind === 'bool') return column.bytes[row] === 1
  if (column.type.kind !== 'list') return column.getNumber(row)
  return [...column.children[0].ints.subarray(column.offsets[row], column.offsets[row + 1])]
}

test.each([
  ['DuckDB', writeWithDuckDb],
  ['hyparquet', writeWithHyparquet],
])('a large row group from %s is read in ranges, in any order', async (_, writeFile) => {
  const bytes = await writeFile(createTestDirectory().path('one.parquet'))
  const read = async (offset, length, target = new Uint8Array(length)) => {
    target.set(bytes.subarray(offset, offset + length))
    return target
  }
  const file = await reader.open({ name: 'one.parquet', size: bytes.length, read })
  expect(file.splits.length).toBeGreaterThanOrEqual(4)
  const names = file.schema.fields.map(({ name }) => name)
  for (const splitIndex of [1, 3, 0, 1, file.splits.length - 1]) {
    let row = file.splits.slice(0, splitIndex).reduce((sum, { rows }) => sum + rows, 0)
    for await (const { columns, length } of file.read(splitIndex, [...names.keys()])) {
      for (const index of [...generateArray(20, (step) => Math.floor((step * length) / 20)), length - 1])
        expect(columns.map((column) => getValue(column, index))).toEqual(
          names.map((name) => createRow(row + index)[name]),
        )
      row += length
    }
    expect(row).toBe(file.splits.slice(0, splitIndex + 1).reduce((sum, { rows }) => sum + rows, 0))
  }
  file.close()
})

test('the ranges of a row group count as one in the schema summary', async () => {
  const path = createTestDirectory().path('one.parquet')
  await writeWithDuckDb(path)
  expect(await marquetry.schema(path)).toMatchObject({ rows: ROW_COUNT, groups: 1 })
})
