import { expect, test } from 'vitest'
import { rebaseJulianDays } from '../../../src/formats/encodings/calendar.js'

test('Julian days keep their year, month and day', () => {
  const parseDays = (text) => Date.parse(text) / 86_400_000
  // Julian day numbers: 1721424 is 0001-01-01 (Julian), 2299160 is 1582-10-04 (Julian), and 2440588 is 1970-01-01.
  expect(rebaseJulianDays(1_721_424 - 2_440_588)).toBe(parseDays('0001-01-01'))
  expect(rebaseJulianDays(2_299_160 - 2_440_588)).toBe(parseDays('1582-10-04'))
  expect(rebaseJulianDays(2_299_161 - 2_440_588)).toBe(parseDays('1582-10-15'))
})
