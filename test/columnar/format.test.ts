import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { formatValue, shortenFloat32Values } from '../../src/columnar/formatting/format.js'
import { createRandom } from '../support/random.js'
import { buildColumn, buildDictionaryColumn, formatJsonRows, resolveType } from './build-column.js'

const formatAsJson = (type, values) => formatJsonRows(buildColumn(type, values))
const formatAsText = (type, values) => values.map((value) => formatValue(buildColumn(type, [value]), 0))
const sampleValues = (arbitrary, count = 2000) => fc.sample(arbitrary, { seed: 7, numRuns: count })
const getValuesNearPowers = (limit) =>
  [10n, 2n]
    .flatMap((base) => Array.from({ length: 256 }, (_, n) => base ** BigInt(n)))
    .flatMap((power) => [power - 1n, power, power + 1n])
    .filter((value) => value <= limit)

describe('numbers', () => {
  test.each([
    ['int8', -128n, 127n],
    ['int32', -(2n ** 31n), 2n ** 31n - 1n],
    ['uint32', 0n, 2n ** 32n - 1n],
    ['int64', -(2n ** 63n), 2n ** 63n - 1n],
    ['uint64', 0n, 2n ** 64n - 1n],
    ['decimal(38,0)', 1n - 10n ** 38n, 10n ** 38n - 1n],
    ['decimal(76,0)', 1n - 10n ** 76n, 10n ** 76n - 1n],
  ])('%s has the digits of its BigInt', (type, min, max) => {
    const edges = [...getValuesNearPowers(max), ...getValuesNearPowers(-min).map((value) => -value)]
    const values = [...edges, ...sampleValues(fc.bigInt({ min, max }))]
    expect(formatAsJson(type, values)).toEqual(values.map(String))
  })

  test('a decimal has as many decimals as its scale', () => {
    expect(formatAsJson('decimal(10,2)', [0, 5, -5, 99, 100, -12345])).toEqual([
      '0.00',
      '0.05',
      '-0.05',
      '0.99',
      '1.00',
      '-123.45',
    ])
    expect(formatAsJson('decimal(76,76)', [-1n])).toEqual([`-0.${'0'.repeat(75)}1`])
    expect(formatAsJson('decimal(38,3)', [12345678901234567890123n])).toEqual(['12345678901234567890.123'])
  })

  test('a double has the digits that JavaScript gives it', () => {
    const { next, below } = createRandom(1)
    const values = sampleValues(fc.double({ noNaN: true, noDefaultInfinity: true })).filter((value) => value !== 0)
    for (let i = 0; i < 30_000; i++) {
      const value = (next() + next() / 2 ** 32) * 10 ** (below(26) - 8)
      values.push(value, -Number(value.toPrecision(1 + below(16))), (1 + below(1e6)) / 2 ** below(40))
    }
    for (let power = -30; power < 70; power++) {
      for (const edge of [2 ** power, Number(`1e${power}`)])
        values.push(edge, edge * (1 + 2 ** -52), edge * (1 - 2 ** -53))
    }
    const expected = values.map((value) => (/^-?\d+$/.test(String(value)) ? `${value}.0` : String(value)))
    expect(formatAsJson('float64', values).filter((text, i) => text !== expected[i])).toEqual([])
  })

  test('zero keeps its sign, and what JSON lacks becomes a string', () => {
    const values = [0, -0, Number.NaN, 1 / 0, -1 / 0, null]
    for (const type of ['float64', 'float32']) {
      expect(formatAsJson(type, values)).toEqual(['0.0', '-0.0', '"NaN"', '"Infinity"', '"-Infinity"', 'null'])
    }
  })

  test('a float32 has the fewest digits that read back as it', () => {
    expect(formatAsJson('float32', [0.1, 16777216, 3.4028235e38, 1e-45])).toEqual([
      '0.1',
      '16777216.0',
      '3.4028235e+38',
      '1e-45',
    ])
    const values = sampleValues(fc.float({ noNaN: true, noDefaultInfinity: true }))
    expect(formatAsJson('float32', values).map((text) => Math.fround(Number(text)))).toEqual(values)
    const { below } = createRandom(4)
    const short = Array.from({ length: 2000 }, () => Number(`${1 + below(10 ** (1 + below(6)) - 1)}e${below(16) - 14}`))
    expect(formatAsJson('float32', short).map(Number)).toEqual(short)
  })
})

test('every binary exponent of a double gives the digits that JavaScript does', () => {
  const { next } = createRandom(3)
  const values = []
  for (let exponent = -1074; exponent <= 1023; exponent++) {
    for (const factor of [1, 1 + 2 ** -52, 2 - 2 ** -52, 1 + next(), 1 + next() + next() / 2 ** 32])
      values.push(2 ** exponent * factor)
  }
  expect(formatAsJson('float64', values).map((text) => text.replace(/\.0$/, ''))).toEqual(values.map(String))
})

test('a float32 of any exponent has no shorter text, and shortens to the double of its text', () => {
  const { below } = createRandom(5)
  const bits = Uint32Array.from({ length: 20_000 }, (_, i) => ((i % 255) << 23) | (i < 255 ? 0 : below(2 ** 23)))
  // Parsed as a double first, the shortest text of this value rounds to its neighbour.
  bits[0] = 0x15ae43fd
  const values = Float64Array.from(new Float32Array(bits.buffer))
  const numbers = formatAsJson('float32', values).map(Number)
  expect(Float64Array.from(numbers, Math.fround)).toEqual(values)
  expect([...shortenFloat32Values(values)]).toEqual(numbers)
  const hasShorterText = (number) => {
    const digitCount = number.toExponential().replace(/\.|e.*/g, '').length
    return (
      digitCount > 1 && Math.fround(Number(Math.fround(number).toPrecision(digitCount - 1))) === Math.fround(number)
    )
  }
  expect(numbers.filter(hasShorterText)).toEqual([])
})

describe('times', () => {
  test('dates and timestamps agree with Date over its whole range', () => {
    const days = [
      ...sampleValues(fc.integer({ min: -1e8, max: 1e8 })),
      ...Array.from({ length: 1500 }, (_, i) => 10_500 + i),
    ]
    expect(formatAsJson('date', days)).toEqual(
      days.map((day) => `"${new Date(day * 864e5).toISOString().split('T')[0]}"`),
    )
    const ms = sampleValues(fc.integer({ min: -8.64e15, max: 8.64e15 }))
    expect(formatAsJson({ ...resolveType('timestamp(ms)'), digits: 3 }, ms)).toEqual(
      ms.map((millis) => JSON.stringify(new Date(millis))),
    )
  })

  test('nanoseconds are exact', () => {
    const ticks = sampleValues(fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }))
    const expected = ticks.map((ns) => {
      const rest = ((ns % 1_000_000n) + 1_000_000n) % 1_000_000n
      return JSON.stringify(new Date(Number((ns - rest) / 1_000_000n))).replace(
        'Z',
        `${String(rest).padStart(6, '0')}Z`,
      )
    })
    expect(formatAsJson({ ...resolveType('timestamp(ns)'), digits: 9 }, ticks)).toEqual(expected)
  })

  test('the ends of the range are those that Java gives', () => {
    const ends = formatAsText('timestamp(ms)', [2n ** 63n - 1n, -(2n ** 63n)])
    expect(ends).toEqual(['+292278994-08-17T07:12:55.807Z', '-292275055-05-16T16:47:04.192Z'])
    expect(formatAsText('date', [2 ** 31 - 1])).toEqual(['+5881580-07-11'])
  })

  test('a fraction has 0, 3, 6 or 9 digits, or those of its type, but is never truncated', () => {
    expect(formatAsText('time(ns)', [0, 5e8, 1000, 86_399_999_999_999])).toEqual([
      '00:00:00',
      '00:00:00.500',
      '00:00:00.000001',
      '23:59:59.999999999',
    ])
    expect(formatAsText({ ...resolveType('timestamp(us,local)'), digits: 1 }, [0, 500_000, -1])).toEqual([
      '1970-01-01T00:00:00.0',
      '1970-01-01T00:00:00.5',
      '1969-12-31T23:59:59.999999',
    ])
    expect(formatAsText('time(ms)', [-1, 100 * 3_600_000])).toEqual(['-00:00:00.001', '100:00:00'])
  })
})

describe('text and bytes', () => {
  test('strings are escaped as JSON.stringify escapes them', () => {
    const unit = fc.constantFrom(...'ab !#"\\\n\t\0\x1f\x7fé雪🦊')
    const values = sampleValues(fc.string({ unit, maxLength: 40, size: 'max' }))
    const expected = values.map((value) => JSON.stringify(value))
    expect(formatAsJson('string', values)).toEqual(expected)
    expect(formatJsonRows(buildDictionaryColumn(values, [...values.keys(), null]))).toEqual([...expected, 'null'])
    expect(formatAsJson('string', ['\0'.repeat(5000)])).toEqual([JSON.stringify('\0'.repeat(5000))])
  })

  test('binary is base64, and a uuid has its dashes', () => {
    const values = sampleValues(fc.uint8Array(), 200)
    expect(formatAsJson('binary', values)).toEqual(values.map((value) => `"${Buffer.from(value).toString('base64')}"`))
    expect(formatAsText('uuid', [Buffer.from('00112233445566778899aabbccddeeff', 'hex')])).toEqual([
      '00112233-4455-6677-8899-aabbccddeeff',
    ])
  })

  test('a json value keeps its source text, on one line', () => {
    const values = [' {"a": 1.50e3,\r\n  "b": [ ]}\n', '[NaN,-Infinity]', '"\\ud83e"']
    expect(formatAsJson('json', values)).toEqual(['{"a": 1.50e3,"b": [ ]}', '["NaN","-Infinity"]', '"\\ud83e"'])
  })

  test('a json value is formatted as a string exactly when JSON.parse rejects it', () => {
    const unit = fc.constantFrom(...'{}[],:"\\ 01-.eE+u\n', 'true', 'null', '"k"', '"k":', '\\u00e9')
    const { below } = createRandom(2)
    const prefixes = sampleValues(fc.json()).flatMap((text) => [text, text.slice(0, below(text.length))])
    const values = [...sampleValues(fc.string({ unit, maxLength: 7 }), 20_000), ...prefixes]
    const parseOrKeep = (text) => {
      try {
        return JSON.parse(text)
      } catch {
        return text
      }
    }
    expect(formatAsJson('json', values).map((text) => JSON.parse(text))).toEqual(values.map(parseOrKeep))
  })
})

test('nested values are JSON, with explicit nulls and text for keys', () => {
  const type = 'struct<`a"b`:list<list<bool>>,m:map<int32,date>,e:struct<>>'
  expect(
    formatAsJson(type, [
      {
        'a"b': [[true, null, false], [], null],
        m: [
          [1, 0],
          [2, null],
        ],
        e: {},
      },
      { m: [] },
      null,
    ]),
  ).toEqual([
    '{"a\\"b":[[true,null,false],[],null],"m":{"1":"1970-01-01","2":null},"e":{}}',
    '{"a\\"b":null,"m":{},"e":null}',
    'null',
  ])
})

test('a row of several megabytes, and the rows after it, are complete', () => {
  const texts = ['a', '\u0001"é'.repeat(2 ** 19), 'b', 'c'.repeat(5 * 2 ** 20), 'd']
  const column = buildColumn(
    'list<string>',
    texts.map((text) => ['first', text, 'last']),
  )
  for (const [row, text] of texts.entries()) {
    expect(formatValue(column, row) === JSON.stringify(['first', text, 'last'])).toBe(true)
  }
})
