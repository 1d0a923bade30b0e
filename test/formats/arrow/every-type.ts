import { buildColumn, buildDictionaryColumn, buildTable, resolveType } from '../../columnar/build-column.js'

const SAMPLES = {
  bool: [true, false],
  int8: [-128, 127],
  uint16: [0, 65_535],
  uint32: [1, 2 ** 32 - 1],
  int64: [-(2n ** 63n), 7],
  float32: [0.5, -1.5],
  float64: [0.1, -0],
  'decimal(9,2)': [-150, 1],
  'decimal(38,0)': [10n ** 37n, -1],
  'decimal(60,0)': [-(10n ** 59n), 1],
  string: ['', '雪'],
  binary: [[0, 255], []],
  'binary(2)': ['ab', 'cd'],
  uuid: ['0123456789abcdef', 'fedcba9876543210'],
  json: ['{"a":1}', '2'],
  date: [-1, 1],
  'time(ms)': [1, 86_399_999],
  'time(ns)': [1000, 2000],
  'timestamp(us,local)': [-1, 1],
  'list<list<int32>>': [[[1, null], null], []],
  'map<string,bool>': [[['k', true]], []],
  'struct<a:string,e:struct<>>': [{ a: 'x', e: {} }, {}],
}

/** A column of each type, named after it, with a null between two values. */
export const everyType = buildTable({
  ...Object.fromEntries(Object.entries(SAMPLES).map(([type, [a, b]]) => [type, buildColumn(type, [a, null, b])])),
  withDigits: buildColumn({ ...resolveType('timestamp(ms)'), digits: 2 }, [0, null, 10]),
  dictionary: buildDictionaryColumn(['p', 'q'], [1, null, 0]),
})
