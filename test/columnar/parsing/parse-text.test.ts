import { expect, test } from 'vitest'
import { ColumnBuilder } from '../../../src/columnar/builder.js'
import { Layout } from '../../../src/columnar/column.js'
import { appendParsed } from '../../../src/columnar/parsing/parse-text.js'
import { convertCivilToDays } from '../../../src/columnar/scalars/date-time.js'
import { BINARY, BOOL, DATE, FLOAT32, FLOAT64, INT64, JSON_TYPE, UUID } from '../../../src/columnar/types.js'

function parseValue(type, text) {
  const builder = new ColumnBuilder(type)
  const bytes = Buffer.from(`1${text}1`)
  const isParsed = appendParsed(builder, bytes, 1, bytes.length - 1)
  expect(builder.length).toBe(isParsed ? 1 : 0)
  if (!isParsed) return undefined
  const column = builder.finish()
  if (column.layout === Layout.Ints) return column.getBigInt(0)
  return column.layout === Layout.Floats ? column.floats[0] : Buffer.from(column.bytes).toString('hex', 0, 1)
}

const int = (bits, signed) => ({ kind: 'int', bits, signed })
const timestampType = (unit, utc) => ({ kind: 'timestamp', unit, utc })
const money = { kind: 'decimal', precision: 5, scale: 2 }

test.each([
  ['TRUE', '01', BOOL],
  ['yes', undefined, BOOL],
  ['-128', -128n, int(8, true)],
  ['128', undefined, int(8, true)],
  ['4294967295', 4294967295n, int(32, false)],
  ['-1', undefined, int(32, false)],
  ['18446744073709551615', 2n ** 64n - 1n, int(64, false)],
  ['18446744073709551616', undefined, int(64, false)],
  ['007', 7n, INT64],
  ['1.20e2', 120n, INT64],
  ['1.5', undefined, INT64],
  ['1e-9', undefined, INT64],
  ['-999.990', -99999n, money],
  ['0.05', 5n, money],
  ['1000', undefined, money],
  ['0.001', undefined, money],
  ['-0', -0, FLOAT64],
  ['-Infinity', -Infinity, FLOAT64],
  ['100000000000000000000', 1e20, FLOAT64],
  ['9007199254740993', undefined, FLOAT64],
  ['0.1', Math.fround(0.1), FLOAT32],
  ['16777217', undefined, FLOAT32],
  ['1e39', undefined, FLOAT32],
  ['1969-12-31', -1n, DATE],
  ['2023-02-29', undefined, DATE],
  ['2024-01-01T10:00:00', undefined, DATE],
  ['+010000-01-01', BigInt(Date.UTC(10000, 0) / 864e5), DATE],
  ['01:02:03.5', 3723500n, { kind: 'time', unit: 'ms' }],
  ['1970-01-01 09:00:01+09:00', 1000n, timestampType('ms', true)],
  ['1970-01-01T09:00:01+09:00', undefined, timestampType('ms', false)],
  ['1969-12-31T23:59:59.9995Z', undefined, timestampType('ms', true)],
  ['1969-12-31T23:59:59.9995Z', -500n, timestampType('us', true)],
  ['2262-04-11T23:47:16.854775807Z', 2n ** 63n - 1n, timestampType('ns', true)],
  ['2262-04-11T23:47:16.854775808Z', undefined, timestampType('ns', true)],
  ['/w==', 'ff', BINARY],
  ['a b!', undefined, BINARY],
  ['ab000000-0000-0000-0000-000000000000', 'ab', UUID],
  ['{', undefined, JSON_TYPE],
])('%s parses as %s', (text, value, type) => expect(parseValue(type, text)).toBe(value))

test('days agree with Date over six thousand years', () => {
  for (let days = -1_200_000; days < 1_000_000; days += 173) {
    const date = new Date(days * 864e5)
    expect(convertCivilToDays(date.getUTCFullYear(), date.getUTCMonth() + 1, date.getUTCDate())).toBe(days)
  }
})
