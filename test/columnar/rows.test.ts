import fc from 'fast-check'
import { expect, test } from 'vitest'
import { createRowConverter } from '../../src/columnar/rows.js'
import { buildColumn, buildDictionaryColumn, buildTable } from './build-column.js'

function convertRows(columnsByName, options = {}, ...range) {
  const { fields, batch } = buildTable(columnsByName)
  return createRowConverter(fields, options)(batch, ...range)
}
const convertValues = (column, options) => convertRows({ v: column }, options).map(({ v }) => v)

test.each([
  ['int64', [-1, 2 ** 53 - 1, 2n ** 53n], [-1, 2 ** 53 - 1, 2n ** 53n]],
  ['uint64', [2n ** 64n - 1n], [2n ** 64n - 1n]],
  ['decimal(38,0)', [-7, 10n ** 30n], [-7, 10n ** 30n]],
  ['decimal(38,3)', [19_900, 10n ** 20n, 12345678901234567891n], [19.9, 1e17, '12345678901234567.891']],
  ['float32', [0.1, Number.NaN, -0], [0.1, Number.NaN, -0]],
  ['bool', [true, false], [true, false]],
  ['date', [-1], ['1969-12-31']],
  ['time(us)', [1], ['00:00:00.000001']],
  ['timestamp(ms)', [5, 2n ** 63n - 1n], [new Date(5), '+292278994-08-17T07:12:55.807Z']],
  ['timestamp(ms,local)', [5], ['1970-01-01T00:00:00.005']],
  ['timestamp(ns)', [5], ['1970-01-01T00:00:00.000000005Z']],
  ['binary', [[1, 255]], [Uint8Array.of(1, 255)]],
  ['json', ['{"a":[1.5]}', 'oops'], [{ a: [1.5] }, 'oops']],
  [
    'json',
    ['[9007199254740993,"1",0.12345678901234567891,1e999,NaN,2]'],
    [[9007199254740993n, '1', '0.12345678901234567891', '1e999', Number.NaN, 2]],
  ],
  [
    'map<int32,string>',
    [
      [[1, 'a']],
      [
        [1, 'a'],
        [1, 'b'],
      ],
    ],
    [
      new Map([[1, 'a']]),
      [
        [1, 'a'],
        [1, 'b'],
      ],
    ],
  ],
  ['list<struct<a:list<bool>>>', [[{ a: [true] }, null, {}], []], [[{ a: [true] }, null, { a: null }], []]],
])('%s becomes a JavaScript value that loses nothing', (type, stored, expected) => {
  expect(convertValues(buildColumn(type, [null, ...stored]))).toEqual([null, ...expected])
})

test('with bigint, every integer is one', () => {
  const columnsByName = {
    i: buildColumn('int8', [1]),
    j: buildColumn('json', ['[2,2.5]']),
    f: buildColumn('float64', [3]),
  }
  expect(convertRows(columnsByName, { bigint: true })).toEqual([{ i: 1n, j: [2n, 2.5], f: 3 }])
})

test('strings of any script come back, plain or from a dictionary', () => {
  const text = fc.option(fc.oneof(fc.string(), fc.string({ unit: 'binary' }), fc.constant('\ufeffx')))
  const values = [...fc.sample(text, { seed: 5, numRuns: 3000 }), '雪'.repeat(20_000), null]
  expect(convertValues(buildColumn('string', values))).toEqual(values)
  expect(convertValues(buildDictionaryColumn(['é', 'b'], [1, null, 0]))).toEqual(['b', null, 'é'])
})

test('bytes under a null do not shift the strings after it', () => {
  const column = buildColumn('string', ['é', [0xff, 0xf0], 'ü'])
  column.valid = Uint8Array.of(1, 0, 1)
  expect(convertValues(column)).toEqual(['é', null, 'ü'])
})

test('any name is an own property, however many there are', () => {
  const names = ['__proto__', 'constructor', ...Array.from({ length: 30 }, (_, i) => `c${i}`)]
  const [row] = convertRows(names.map((name, i) => [name, buildColumn('struct<n:int32>', [{ n: i }])]))
  expect(Object.entries(row)).toEqual(names.map((name, n) => [name, { n }]))
  expect(Object.getPrototypeOf(row)).toBe(Object.prototype)
})

test('a range gives only its rows', () => {
  expect(convertRows({ v: buildColumn('list<date>', [[0], [1, 2], [3]]) }, {}, 1, 2)).toEqual([
    { v: ['1970-01-02', '1970-01-03'] },
  ])
})
