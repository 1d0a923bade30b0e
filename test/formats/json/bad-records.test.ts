import { expect, test } from 'vitest'
import { read } from './read.js'

const withRejects = { format: 'ndjson', job: { rejects: 'bad.ndjson' } }

test.each([100, 2 ** 20])('hundreds of unclosed lines are each a bad record, in windows of %d bytes', (size) => {
  const { rows, bad } = read(`{"a":1}\n${'{"a":2,"b":[\n'.repeat(400)}{"a":3}\n`, { ...withRejects, size })
  expect(rows).toEqual([{ a: 1 }, { a: 3 }])
  expect(bad.map(({ line }) => line)).toEqual(Array.from({ length: 400 }, (_, i) => i + 2))
})

test('among hundreds of unclosed lines, each keeps its own reason', () => {
  const unclosed = '{"a":2,"b":[\n'.repeat(300)
  const { bad } = read(`{"a":1}\n${unclosed}{"a":x,"b":[\n${unclosed}{"a":3}\n`, withRejects)
  expect(bad.flatMap(({ line, reason }) => (reason.includes('not closed') ? [] : [line]))).toEqual([302])
  expect(bad).toHaveLength(601)
})

test.each([
  ['{"a":1}\n\ufeff{"a":2}\n\ufeff\ufeff{"a":3}\n\ufeff', [1, 2, 3]],
  ['{"a":1}\ufeff{"a":2}\r\n\ufeff\r\n{"a":3}', [1, 1, 3]],
  ['\ufeff{\n"a":1}\n\ufeff{\n"a":2}\n\ufeff{\n"a":3}', [1, 3, 5]],
])('files joined end to end with their byte order marks, as in %j, are read at any window size', (text, starts) => {
  for (let size = 1; size < 30; size++) {
    expect(read(text, { size })).toMatchObject({ rows: [{ a: 1 }, { a: 2 }, { a: 3 }], bad: [], starts })
  }
})

test('documents joined with their byte order marks each give their rows under --records', () => {
  const { rows } = read('{"r":[{"a":1}]}\n\ufeff{"r":[{"a":2}]}', { job: { records: 'r' } })
  expect(rows).toEqual([{ a: 1 }, { a: 2 }])
})

test('one line that nests too deep still stops the job', () => {
  expect(() => read(`{"a":1}\n{"a":${'['.repeat(300)}\n{"a":3}`, withRejects)).toThrow('nested more than 256')
})

test.each([
  ['{"a":1, }', 'no comma after the last item'],
  ['{"a":1},', 'not inside [ and ]'],
  ['{"a":\ufeff1}', 'byte order mark'],
  ['// rows', 'no comments'],
  ["{'a':1}", 'only double quotes'],
])('the message for %s names the nonstandard syntax', (line, advice) => {
  expect(read(`{"a":1}\n${line}\n`, withRejects).bad[0].reason).toContain(advice)
})

test('among the records of one long line, the bad one is quoted', () => {
  const { bad } = read(`[${'{"id":1},'.repeat(200)}{"id":77,"x":tru},{"id":1}]`)
  expect(bad[0].reason).toContain('{"id":77,"x":tru}')
})

test('bad records on one line tell how many rows come before them', () => {
  const { bad } = read('[{"n":x},{"n":1},{"n":2},{"n":y},{"n":3}]', { job: withRejects.job })
  expect(bad.map(({ rowsBefore }) => rowsBefore)).toEqual([0, 2])
})
