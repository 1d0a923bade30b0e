import { describe, expect, onTestFinished, test } from 'vitest'
import { GroupTable } from '../../src/columnar/group-table.js'
import { createJsonSortKey } from '../../src/columnar/json-order.js'
import { RowBuffer } from '../../src/columnar/row-format/row-buffer.js'
import { RowDecoder } from '../../src/columnar/row-format/row-decoder.js'
import { toDenseBatch } from '../../src/columnar/sparse.js'
import { takeRows } from '../../src/columnar/take.js'
import { parseType } from '../../src/columnar/type-text.js'
import { MemoryPool } from '../../src/kernels/memory-pool.js'
import { RangeMerger } from '../../src/operators/sort/merge.js'
import { SortBuffer } from '../../src/operators/sort/sort-buffer.js'
import { createRandom } from '../support/random.js'
import {
  compareValues,
  createColumn,
  createValue,
  describeValue,
  readValues,
  TYPE_NAMES,
} from '../support/random-columns.js'

function createPool() {
  const pool = new MemoryPool()
  onTestFinished(() => pool.release())
  return pool
}

function createValues(typeName, count, generator) {
  const type = parseType(typeName)
  return Array.from({ length: count }, () => createValue(type, generator))
}

const describeValues = (values) => values.map((value) => describeValue(value))

describe.each(TYPE_NAMES)('%s', (typeName) => {
  test('takeRows copies the selected rows, to the heap and to linear memory', () => {
    const generator = createRandom(1)
    const values = createValues(typeName, 70, generator)
    for (const rowCount of [0, 1, 3, 16, 17, 200]) {
      const rows = Int32Array.from({ length: rowCount }, () => generator.below(values.length))
      const column = createColumn(typeName, values, rowCount % 2 === 1)
      for (const allocator of [undefined, createPool()])
        expect(describeValues(readValues(takeRows(column, rows, allocator)))).toEqual(
          describeValues([...rows].map((row) => values[row])),
        )
    }
  })

  test('GroupTable numbers equal keys alike over batches, in the order of their first rows', () => {
    const generator = createRandom(2)
    const table = new GroupTable(createPool())
    const expectedGroups = new Map()
    for (const rowCount of [0, 1, 100, 4200, 33]) {
      const keys = [createValues(typeName, rowCount, generator), createValues('string', rowCount, generator)]
      const expectedFirstRows = []
      const expectedIndices = keys[0].map((value, row) => {
        const key = describeValue([value, keys[1][row]], false)
        if (!expectedGroups.has(key)) expectedFirstRows.push(row)
        if (!expectedGroups.has(key)) expectedGroups.set(key, expectedGroups.size)
        return expectedGroups.get(key)
      })
      const columns = [createColumn(typeName, keys[0], rowCount === 100), createColumn('string', keys[1])]
      const { groupIndices, firstRows, groupCount } = table.assignGroups(columns, rowCount)
      expect([[...groupIndices], [...firstRows], groupCount]).toEqual([
        expectedIndices,
        expectedFirstRows,
        expectedGroups.size,
      ])
    }
  })

  test.each([
    [false, false],
    [true, false],
    [true, true],
  ])('sorted and merged runs are in stable order, with descending %s and nullsFirst %s', (descending, nullsFirst) => {
    const generator = createRandom(3)
    const pool = createPool()
    const values = createValues(typeName, 600, generator)
    const indices = values.map((_, index) => BigInt(index))
    const buffer = new SortBuffer(pool, [{ descending, nullsFirst }], 2 ** 20)
    const runs = new RowBuffer(pool)
    const slices = [0, 1, 30, 300, 310].map((start, run, starts) => {
      const [key, index] = [values, indices].map((all) => all.slice(start, starts[run + 1]))
      const column = createColumn(typeName, key, run % 2 === 0)
      expect([
        ...buffer.append({ length: key.length, columns: [column, createColumn('int32', index), column] }),
      ]).toEqual([])
      const runStart = runs.length
      runs.appendRows(buffer.rows, buffer.sort().starts)
      buffer.clear()
      return [runStart, runs.length]
    })
    const merger = new RangeMerger(pool)
    const read = (start, target) => target.set(runs.getBytes(start).subarray(0, target.length))
    merger.open({ read }, { slices, first: -1, next: -1, size: runs.length })
    const decoder = new RowDecoder([parseType(typeName), parseType('int32')], pool)
    const actual = []
    for (const starts of merger.mergeBatches(77, 2 ** 20)) {
      const [keys, rows] = toDenseBatch(decoder.decode(merger.rows, starts)).columns.map(readValues)
      actual.push(...keys.map((key, row) => [key, rows[row]]))
    }
    const compare = ([a], [b]) =>
      a === null || b === null
        ? compareValues(a, b) * (nullsFirst ? -1 : 1)
        : compareValues(a, b) * (descending ? -1 : 1)
    expect(describeValues(actual)).toEqual(
      describeValues(values.map((value, row) => [value, indices[row]]).sort(compare)),
    )
  })
})

test('GroupTable keeps its groups as it grows', () => {
  const table = new GroupTable(createPool())
  const values = Array.from({ length: 40_000 }, (_, row) => BigInt(row) << 20n)
  table.assignGroups([createColumn('int64', values)], values.length)
  const { groupIndices, groupCount } = table.assignGroups([createColumn('int64', values.toReversed())], values.length)
  expect([groupCount, groupIndices.every((group, row) => group === values.length - 1 - row)]).toEqual([40_000, true])
})

test('json values order as numbers by exact value, then strings by code point, then other values', () => {
  const ascending = [
    ...['-1e400', '-10.5', '-10', '-9', '-0.12', '-0.1', '0', '1e-400', '0.1', '9', '10', '9007199254740992'],
    ...[
      '9007199254740993',
      '1e400',
      '""',
      '"10"',
      '"9"',
      '"a"',
      '"a b"',
      '"\\u0062"',
      '"c"',
      '[1]',
      'false',
      'true',
      '{}',
    ],
  ]
  const getKey = (json) => Buffer.from(createJsonSortKey(json))
  expect(ascending.toReversed().sort((a, b) => Buffer.compare(getKey(a), getKey(b)))).toEqual(ascending)
  expect(['1.50', '15e-1', '-0.0'].map(createJsonSortKey)).toEqual(['1.5', '1.5', '0'].map(createJsonSortKey))
})
