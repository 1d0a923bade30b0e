import { expect, test } from 'vitest'
import { formatNdjson, generateArray, marquetry, parseLines, setChunkBytes } from '../../support/library.js'
import { createTestDirectory } from '../../support/test-directory.js'
import { convertInput, createSchemaText } from './support.js'

const read = (text, options = {}) => convertInput(text, { from: 'vespa', schema: undefined, ...options })
const createPut = (key, fields) => ({ put: `id:n:d::${key}`, fields })
const puts = generateArray(60, (k) => createPut(k, { k, s: { t: `"{${k}` } }))
const visited = puts.map(({ put, fields }) => ({ fields, id: put }))

test.each([
  ['lines', formatNdjson(puts)],
  ['an indented array', JSON.stringify(puts, null, 2)],
  ['an array on one line', JSON.stringify(puts)],
  ['the output of vespa visit', formatNdjson(visited)],
  ['a page of a visit over HTTP', JSON.stringify({ pathId: '/document/v1/', documents: visited, documentCount: 60 })],
])('%s gives a row for each document, at any chunk size', async (_, text) => {
  setChunkBytes(300)
  expect((await read(text)).lines).toEqual(puts.map(({ put, fields }) => ({ documentid: put, ...fields })))
})

test('simple puts and operations in another order give the same rows in one feed', async () => {
  setChunkBytes(700)
  const { lines, bad } = await read(formatNdjson([...puts.slice(0, 30), ...visited.slice(30, 33), ...puts.slice(33)]))
  expect([lines, bad]).toEqual([puts.map(({ put, fields }) => ({ documentid: put, ...fields })), []])
})

test.each(['', '"create":true,'])('a bare NaN is a float, in any form of operation: %j', async (more) => {
  const text = ['1.5', 'NaN', '-Infinity'].map((x, k) => `{"put":"id:n:d::${k}",${more}"fields":{"x":${x}}}\n`).join('')
  const t = createTestDirectory()
  const { fields } = await marquetry.schema(t.write('feed.jsonl', text), { from: 'vespa' })
  expect(fields[1].type).toEqual({ kind: 'float', bits: 64 })
})

test('a field with the name of the id column is rejected', async () => {
  const { lines, bad } = await read(formatNdjson([createPut(0, {}), createPut(1, { documentid: 'x' })]))
  expect([lines, bad.map(({ line }) => line)]).toEqual([[{ documentid: 'id:n:d::0' }], [2]])
})

test('an operation that is no document is rejected with its line and text', async () => {
  const invalid = [
    { remove: 'id:n:d::1' },
    { update: 'id:n:d::1', fields: {} },
    { ...createPut(1, {}), condition: 'true' },
    createPut(1, [1]),
    { fields: {} },
    { ...createPut(1, {}), extra: 1 },
  ]
  const { lines, bad } = await read(formatNdjson([createPut(0, {}), ...invalid, createPut(9, { n: 1 })]), {
    select: '_line as line',
  })
  expect(lines).toEqual([{ line: 1 }, { line: 8 }])
  expect(bad.map(({ line, record }) => [line, JSON.parse(record)])).toEqual(invalid.map((record, i) => [i + 2, record]))
})

test('a value that does not fit, and a warning on mixed values, name the line in the feed', async () => {
  const text = `\n\n${formatNdjson([createPut(1, { n: 1, m: 1 }), { remove: 'id:n:d::1' }, createPut(2, { n: 'x' }), createPut(3, { m: 'y' })])}`
  const { bad, report } = await read(text, { type: { n: 'int32' } })
  expect(bad.map(({ line }) => line)).toEqual([4, 5])
  expect(report.notes).toEqual([expect.stringMatching(/line 6: column m/)])
})

test('under a schema every form of a value gives one type, and goes to Parquet and back', async () => {
  const t = createTestDirectory()
  const vespaSchema = t.write(
    'd.sd',
    createSchemaText({ n: 'int', m: 'map<int,long>', t: 'tensor<float>(k{},x[2])', r: 'raw' }),
  )
  const forms = [
    '{"n":"7","m":[{"key":1,"value":9007199254740993}],"t":{"a":"3F800000C0000000"},"r":"AQI="}',
    '{"n":7,"m":{"1":9007199254740993},"t":{"type":"tensor<float>(k{},x[2])","blocks":[{"address":{"k":"a"},"values":[1,-2]}]},"r":"AQI="}',
  ]
  t.write('in.jsonl', forms.map((fields, i) => `{"put":"id:n:d::${i}","fields":${fields}}\n`).join(''))
  await marquetry.convert(t.path('in.jsonl'), t.path('a.parquet'), { from: 'vespa', vespaSchema })
  await marquetry.convert(t.path('a.parquet'), t.path('out.jsonl'), { to: 'vespa', vespaSchema })
  expect(parseLines(t.read('out.jsonl').replaceAll('9007199254740993', '"exact"'))).toEqual(
    generateArray(2, (i) => createPut(i, { n: 7, m: { 1: 'exact' }, t: { blocks: { a: [1, -2] } }, r: 'AQI=' })),
  )
})

test('under a schema an unknown field and a tensor of the wrong size are named', async () => {
  const { bad } = await read(formatNdjson([createPut(1, { other: 1 }), createPut(2, { t: [1] })]), {
    schema: createSchemaText({ t: 'tensor(x[2])' }),
  })
  expect(bad.map(({ reason }) => reason)).toEqual([
    expect.stringContaining('other'),
    expect.stringMatching(/column t: there are 1 values/),
  ])
})

test('documents with more values than a batch takes are all read', async () => {
  const wide = createPut(0, Object.fromEntries(generateArray(1000, (i) => [`f${i}`, i])))
  const t = createTestDirectory()
  const input = t.write('in.jsonl', formatNdjson([wide, ...generateArray(5000, (k) => createPut(k + 1, { f0: k }))]))
  expect((await marquetry.convert(input, t.path('a.parquet'), { from: 'vespa' })).rowsWritten).toBe(5001)
})

test('a feed that is truncated or corrupted anywhere is read or rejected with a data error', async () => {
  const t = createTestDirectory()
  const vespaSchema = t.write('d.sd', createSchemaText({ m: 'map<string,int>', t: 'tensor(k{},x[1])' }))
  const text = JSON.stringify([
    createPut(1, { m: [{ key: 'a', value: 1 }], t: [{ address: { k: 'a', x: 0 }, value: 1 }] }),
  ])
  for (let at = 1; at < text.length; at++) {
    for (const corrupted of [text.slice(0, at), text.slice(0, at) + '0[{"'[at % 4] + text.slice(at + 1)]) {
      const code = await marquetry.encode(corrupted, { from: 'vespa', to: 'ndjson', vespaSchema }).then(
        () => 'data',
        (error) => error.code,
      )
      expect(code, corrupted).toBe('data')
    }
  }
})

test.each([
  [{ documents: visited, documentCount: 60, continuation: 'AAAA' }, 1],
  [{ pathId: '/document/v1/', continuation: 'AAAA', documents: visited }, 1],
  [{ documents: [], continuation: 'AAAA' }, 1],
  [{ documents: [createPut(1, { list: [], continuation: 'AAAA' })], documentCount: 1 }, 0],
])('a page of a visit gets a warning if it has a continuation (%#)', async (page, noteCount) => {
  setChunkBytes(300)
  const { report, lines } = await read(JSON.stringify(page))
  expect(lines).toHaveLength(page.documents.length)
  expect(report.notes.filter((note) => note.includes('continuation token'))).toHaveLength(noteCount)
})

test('positions as text and hex in a narrower cell type are read', async () => {
  const schema = createSchemaText({ at: 'array<position>', t: 'tensor<float>(x[2])' })
  const at = ['N37.4;W122.0', 'E10°30;S63o15', '37N30;122.5W', '-1.5;2', { lat: 1, lng: 2 }]
  const { lines } = await read(
    formatNdjson([createPut(1, { at, t: 'FF02' }), createPut(2, { t: { values: '3F80C000' } })]),
    {
      schema,
    },
  )
  expect(lines[0].at.flatMap(Object.values)).toEqual([37.4, -122, -63.25, 10.5, 37.5, -122.5, -1.5, 2, 1, 2])
  expect(lines.flatMap(({ t }) => t)).toEqual([-1, 2, 1, -2])
})
