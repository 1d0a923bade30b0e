import * as arrow from '@uwdata/flechette'
import { expect, test } from 'vitest'
import { generateArray } from '../../support/library.js'
import { readBinary } from '../read.js'

const ROWS = 150_000
const readValues = (column) =>
  generateArray(column.length, (row) =>
    column.isNull(row) ? null : column.words > 0 ? column.getNumber(row) : column.getString(row),
  )

test.each([ROWS, 20_000])('record batches of %i rows keep their values while memory is used again', async (size) => {
  const data = {
    n: generateArray(ROWS, (i) => (i % 11 ? i : null)),
    text: generateArray(ROWS, (i) => (i % 7 ? `value ${i}`.repeat(1 + (i % 5)) : null)),
    large: generateArray(ROWS, (i) => `${i}`),
    coded: generateArray(ROWS, (i) => `entry ${i % 30_000}`),
  }
  const types = {
    n: arrow.int32(),
    text: arrow.utf8(),
    large: arrow.largeUtf8(),
    coded: arrow.dictionary(arrow.utf8()),
  }
  const bytes = arrow.tableToIPC(arrow.tableFromArrays(data, { types, maxBatchRows: size }), { format: 'file' })
  expect((await readBinary('arrow', bytes, undefined, readValues)).columns).toEqual(data)
})
