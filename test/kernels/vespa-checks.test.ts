import { expect, test } from 'vitest'
import { cleanText, findRowsWithInvalidText } from '../../src/columnar/clean-text.js'
import { convertToEpochSeconds } from '../../src/columnar/epoch.js'
import { DuplicateCounter, hashIds } from '../../src/formats/vespa/duplicate-ids.js'
import { buildColumn, buildDictionaryColumn } from '../columnar/build-column.js'
import { createRandom } from '../support/random.js'

const CODE_POINTS = [
  0, 8, 9, 10, 11, 13, 31, 32, 0xe9, 0xefff, 0xfdcf, 0xfdd0, 0xfdef, 0xfdf0, 0xfffd, 0xfffe, 0xffff, 0x1f98a, 0x1fffd,
  0x1fffe, 0x10ffff,
]

function isInvalid(codePoint) {
  if (codePoint < 32) return ![9, 10, 13].includes(codePoint)
  return (codePoint >= 0xfdd0 && codePoint <= 0xfdef) || (codePoint & 0xfffe) === 0xfffe
}

test('invalid code points are found and replaced at every offset', () => {
  const { below, chance, pick } = createRandom(1)
  const rows = Array.from({ length: 2000 }, () =>
    Array.from({ length: below(40) }, () => (chance(0.05) ? pick(CODE_POINTS) : 0x61)),
  )
  const texts = rows.map((codePoints) => String.fromCodePoint(...codePoints))
  const cleaned = rows.map((codePoints) =>
    String.fromCodePoint(...codePoints.map((point) => (isInvalid(point) ? 32 : point))),
  )
  for (const column of [buildColumn('string', texts), buildDictionaryColumn(texts, [...texts.keys()])]) {
    expect(findRowsWithInvalidText(column)).toEqual([...rows.keys()].filter((row) => rows[row].some(isInvalid)))
    const result = cleanText(column)
    expect(texts.map((_, row) => result.getString(row))).toEqual(cleaned)
  }
})

test('epoch seconds round down, and each fraction is reported', () => {
  const fractionRows = []
  const ticks = buildColumn('timestamp(us)', [-1, -1_000_000, null, 2_000_001, -(2n ** 63n)])
  const seconds = convertToEpochSeconds(ticks, (row) => fractionRows.push(row))
  expect([0, 1, 3, 4].map((row) => seconds.getNumber(row))).toEqual([-1, -1, 2, -9_223_372_036_855])
  expect(fractionRows).toEqual([0, 3, 4])
  expect(convertToEpochSeconds(buildColumn('date', [-(2 ** 31)])).getNumber(0)).toBe(-(2 ** 31) * 86_400)
})

test.each([1, 50, 30_000])('the duplicates among ids with %i possible values are counted exactly', (valueCount) => {
  const { below } = createRandom(valueCount)
  const ids = Array.from({ length: 20_000 }, () => `id:n:d::${below(valueCount)}`)
  const counter = new DuplicateCounter()
  for (let start = 0; start < ids.length; start += 3000)
    counter.add(hashIds(buildColumn('string', ids.slice(start, start + 3000))))
  expect(counter.finish()).toBe(ids.length - new Set(ids).size)
})
