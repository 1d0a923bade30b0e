import { expect, test } from 'vitest'
import { CAST_SYNTAX, JSON_SYNTAX } from '../../src/columnar/parsing/syntax.js'
import { DATE } from '../../src/columnar/types.js'
import { TimeSeen } from '../../src/kernels/assembly/fields/constants.js'
import { parseTexts, withFields } from '../support/fields.js'
import { createRandom } from '../support/random.js'

const DAY_MS = 86_400_000

function getEpochDays(text) {
  const time = Date.parse(`${text}T00:00:00Z`)
  return Number.isNaN(time) || !new Date(time).toISOString().startsWith(text) ? undefined : BigInt(time / DAY_MS)
}

test('dates agree with Date for every month and day number', () => {
  const texts = []
  for (const year of ['0000', '0001', '1600', '1677', '1678', '1900', '2000', '2023', '2024', '2261', '2262', '9999']) {
    for (let month = 0; month <= 20; month++) {
      for (let day = 0; day <= 40; day++) {
        texts.push(`${year}-${String(month).padStart(2, '0')}-${String(day).padStart(2, '0')}`)
      }
    }
  }
  texts.push(
    '-000004-02-29',
    '-000100-02-29',
    '-123456-07-08',
    '+123456-07-08',
    '2031/03/04',
    '2031-3-04',
    '2031-03-0x',
  )
  expect(parseTexts(texts, DATE).values).toEqual(texts.map(getEpochDays))
})

test.each([
  ['ms', 3],
  ['us', 6],
  ['ns', 9],
])('timestamps in %s agree with Date, and corrupted ones are rejected', (unit, unitDigits) => {
  const { below, pick, chance, next } = createRandom(unitDigits)
  const texts = Array.from({ length: 6000 }, () => {
    if (chance(0.05)) return null
    const clock = new Date((next() - 0.5) * 2.2e13).toISOString().slice(0, 19)
    const digits = Array.from({ length: pick([0, unitDigits, below(11)]) }, () => pick([0, below(10)])).join('')
    const text = `${clock.replace('T', pick(['T', ' ']))}${digits && `.${digits}`}${pick(['', 'Z', 'Z', '-03:30'])}`
    const offset = below(text.length)
    return chance(0.2) ? text.slice(0, offset) + pick([...'x69/']) + text.slice(offset + 1) : text
  })
  const expected = texts.map((text) => {
    if (text === null) return null
    const pattern = /^(\d{4}-\d\d-\d\d)[T ]((?:[01]\d|2[0-3]):\d\d:\d\d)(?:\.(\d{1,9}))?(Z|-\d\d:\d\d)?$/
    const [, date, clock, fraction = '', zone = 'Z'] = pattern.exec(text) ?? []
    const time = Date.parse(`${date}T${clock}${zone}`)
    if (Number.isNaN(time) || getEpochDays(date) === undefined || /[1-9]/.test(fraction.slice(unitDigits))) {
      return undefined
    }
    const ticks = BigInt(time / 1000) * 10n ** BigInt(unitDigits) + BigInt(fraction.padEnd(9, '0').slice(0, unitDigits))
    return BigInt.asIntN(64, ticks) === ticks ? ticks : undefined
  })
  const { values } = parseTexts(texts, { kind: 'timestamp', unit, utc: true })
  texts.forEach((text, row) => {
    if (values[row] !== expected[row]) expect.fail(`${text} gave ${values[row]}, expected ${expected[row]}`)
  })
})

test('nanoseconds reach exactly the range of int64', () => {
  const texts = ['1677-09-21T00:12:43.145224192', '1677-09-21T00:12:43.145224191']
  texts.push('2262-04-11T23:47:16.854775807', '2262-04-11T23:47:16.854775808', '2031-03-04T10:00:00Z')
  const { values } = parseTexts(texts, { kind: 'timestamp', unit: 'ns', utc: false })
  expect(values).toEqual([-(2n ** 63n), undefined, 2n ** 63n - 1n, undefined, undefined])
})

test('a time of day takes no date and no zone', () => {
  const texts = ['10:30', '23:59:59.5', '24:00:00', '10:30:00Z', '2031-03-04', '10:30:00.0001']
  const { values } = parseTexts(texts, { kind: 'time', unit: 'ms' })
  expect(values).toEqual([37_800_000n, 86_399_500n, undefined, undefined, undefined, undefined])
})

test.each([
  [['2031-03-04', null, '2032-02-29'], TimeSeen.Date],
  [['2031-03-04', '9999-12-31'], TimeSeen.Date | TimeSeen.BeyondNanos],
  [['2031-03-04T10:00:00Z', '2031-03-04T10:00:00.25Z'], TimeSeen.Zulu | 0b101],
  [['2031-03-04 10:00:00.5', '2031-03-04T10:00'], TimeSeen.Local | 0b11],
  [['10:00:00.123'], TimeSeen.TimeOfDay | 0b1000],
])('%j are observed as %i', (texts, expected) => {
  withFields(texts, (parser, fields) => {
    expect(parser.observeTimes(fields, 0, CAST_SYNTAX)).toBe(texts.length)
    expect(parser.seen).toBe(expected)
  })
})

test.each(['2031-03-04 10:00:00Z', '2031-03-04T10:00:00', '2031-03-04T10:00Z', '9999-03-04T10:00:00.1234567Z', ''])(
  'the JSON syntax stops at %j',
  (text) => {
    withFields(['2031-03-04T10:00:00Z', text], (parser, fields) => {
      expect(parser.observeTimes(fields, 0, JSON_SYNTAX)).toBe(1)
    })
  },
)
