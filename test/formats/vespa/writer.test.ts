import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { ColumnBuilder } from '../../../src/columnar/builder.js'
import { STRING } from '../../../src/columnar/types.js'
import { DuplicateCounter, hashIds } from '../../../src/formats/vespa/duplicate-ids.js'
import { formatNdjson, generateArray, marquetry, setChunkBytes } from '../../support/library.js'
import { createTestDirectory, ROOT } from '../../support/test-directory.js'
import { convertInput, createSchemaText } from './support.js'

const id = 'id:n:d::{k}'
const writeFeed = (input, options = {}) => convertInput(input, { to: 'vespa', id, schema: undefined, ...options })
const STRUCT = 'struct credit { field who type string {}\n field year type int {} }'
/** One field `v`, from its JSON text. */
const writeField = (type, json, options = {}) =>
  writeFeed(`{"k":1,"v":${json}}`, { schema: type && createSchemaText({ v: type }, STRUCT), ...options })

test('a .json output is an array, however it is split, and any other has a line for each', async () => {
  setChunkBytes(200)
  const t = createTestDirectory()
  const rows = generateArray(100, (k) => ({ k, t: k % 7 ? 'x' : '\0' }))
  const expected = rows.filter(({ t }) => t === 'x').map((fields) => ({ put: `id:n:d::${fields.k}`, fields }))
  await marquetry.convert(t.write('in.ndjson', formatNdjson(rows)), t.path('a.json'), {
    to: 'vespa',
    id,
    rejects: t.path('bad'),
  })
  expect(JSON.parse(t.read('a.json'))).toEqual(expected)
  expect((await writeFeed(rows)).lines).toEqual(expected)
  await marquetry.convert(rows, t.path('none.json'), { to: 'vespa', id, where: 'k < 0' })
  expect(JSON.parse(t.read('none.json'))).toEqual([])
})

test('a batch that spans several chunks loses no row around those rejected', async () => {
  const rows = generateArray(3000, (k) => ({ k: k % 2900, t: (k % 100 ? 'x' : '\x01').padEnd(1000) }))
  const { lines, bad, report } = await writeFeed(rows)
  expect(lines.map(({ fields }) => fields.k)).toEqual(rows.map(({ k }) => k).filter((k) => k % 100))
  expect(bad.map(({ line }) => line)).toEqual(generateArray(30, (i) => 100 * i + 1))
  expect(report.notes).toEqual([expect.stringMatching(/^99 repeated ids/)])
})

test('null fields are left out at any depth, and updates assign the rest', async () => {
  const rows = [
    { k: 1, a: null, s: [{ x: null, y: 1 }, { x: 2 }, {}] },
    { k: 2, a: 'x' },
  ]
  expect((await writeFeed(rows)).lines.map(({ fields }) => fields)).toEqual([
    { k: 1, s: [{ y: 1 }, { x: 2 }, {}] },
    { k: 2, a: 'x' },
  ])
  expect((await writeFeed(rows, { operation: 'update', create: true })).lines[1]).toEqual({
    update: 'id:n:d::2',
    create: true,
    fields: { k: { assign: 2 }, a: { assign: 'x' } },
  })
  expect((await writeFeed(rows, { operation: 'remove' })).lines).toEqual([
    { remove: 'id:n:d::1' },
    { remove: 'id:n:d::2' },
  ])
})

test('dates and times become epoch seconds with a warning, and a fraction is rejected', async () => {
  const rows = [
    { k: 1, d: '1969-12-31', t: new Date('2100-01-01') },
    { k: 2, t: new Date(1500) },
  ]
  const { lines, bad, report } = await writeFeed(rows)
  expect(lines[0].fields).toEqual({ k: 1, d: -86_400, t: Date.UTC(2100, 0) / 1000 })
  expect(bad[0].reason).toMatch(/column t: .*epoch\(\).*epoch_ms\(\)/)
  expect(report.notes.filter((note) => note.includes('seconds since 1970'))).toHaveLength(2)
  const nanos = await writeFeed(
    '{"k":1,"t":"2024-01-02T03:04:05.000000000Z"}\n{"k":2,"t":"2024-01-02T03:04:05.000000001Z"}',
  )
  expect([nanos.lines.map(({ fields }) => fields.t), nanos.bad.length]).toEqual([[1704164645], 1])
})

test('a rejected code point is found wherever it lies, and clean_text puts a space there', async () => {
  const invalidCodePoints = ['\0', '\x1f', '\ufdd0', '\uffff', '\u{1fffe}']
  const texts = [...invalidCodePoints, '\t', '\x7f', '\ufffd', '😀', 'é'].flatMap((c) =>
    generateArray(9, (i) => `${'a'.repeat(i)}${c}${'z'.repeat(9)}`),
  )
  for (const [i, t] of texts.entries()) {
    const encoding = marquetry.encode([{ k: 1, t }], { to: 'vespa', id })
    expect(
      await encoding.then(
        () => false,
        ({ message }) => /line 1, column t: .*U\+/.test(message),
      ),
    ).toBe(i < 45)
  }
  expect((await writeFeed([{ k: 1, t: 'a\0b' }], { select: 'k, clean_text(t) as t' })).lines[0].fields.t).toBe('a b')
})

test.each([
  [id, { k: '' }, /not of the form/],
  [id, { k: null }, /null/],
  [id, { k: 'a\x02' }, /in the id.*U\+0002/],
  [id, { k: 'x'.repeat(65_536) }, /longer/],
  ['id:n:d:n={k}:x', { k: -1 }, /not of the form/],
  ['id:n:d:n={k}:x', { k: '9223372036854775808' }, /beyond/],
  ['id:n:d:g={k}:x', { k: 'a:b' }, /colon/],
  ['{k}', { k: 'id:n:d:x' }, /not of the form/],
])('the id %s rejects a bad value (%#)', async (id, row, reason) => {
  expect((await writeFeed([row], { id })).bad).toMatchObject([{ line: 1, reason: expect.stringMatching(reason) }])
})

test.each([
  [{ id: undefined }, /add --id/],
  [{ id: 'id:n:d::x' }, /names no/],
  [{ id: 'id:n:d::{titel}' }, /did you mean "title"/],
  [{ id: 'doc-{k}' }, /must be of the form/],
  [{ id: 'id:n::x:{k}' }, /not of the form/],
  [{ create: true }, /--operation update/],
  [{ select: 'k, title as `a b`' }, /`a b`.*--names snake/],
  [{ schema: createSchemaText({ titles: 'string' }) }, /no field title \(did you mean "titles"\?\)/],
  [{ schema: createSchemaText({ title: 'string' }), id: 'id:n:other::{k}' }, /declares d/],
  [{ schema: createSchemaText({ title: 'strnig' }) }, /line 4: .*strnig is unknown/],
  [{ schema: createSchemaText({ title: 'a' }, 'struct a { field b type a {} }') }, /itself/],
  [{ schema: 'schema d { document d inherits base {} }' }, /inherits base/],
  [{ schema: 'schema d { document d {' }, /never closed/],
])('%j is a usage error', async (options, message) => {
  await expect(writeFeed([{ k: 1, title: 'x' }], options)).rejects.toMatchObject({
    code: 'usage',
    message: expect.stringMatching(message),
  })
})

test('a schema may inherit, and hold comments and braces of other kinds', async () => {
  const schema = `schema base { document base { field a type int {} } } # }
    schema d inherits base { document d inherits base { field b type map< string , int > { indexing: "}" | summary } }
      rank-profile p { inputs { query(q) tensor<float>(c{}) } } }`
  expect((await writeFeed([{ k: 1, a: '2', b: { x: 3 } }], { schema })).lines[0].fields).toEqual({ a: 2, b: { x: 3 } })
})

test.each([
  ['int', '"1000"', 1000],
  ['string', '12', '12'],
  ['string', '"2024-01-02"', '2024-01-02'],
  ['bool', '1', true],
  ['raw', '"AQI="', 'AQI='],
  ['array<byte>', '"[1, -128]"', [1, -128]],
  ['weightedset<string>', '["a","b"]', { a: 1, b: 1 }],
  ['weightedset<int>', '{"7":-3}', { 7: -3 }],
  ['map<int,array<string>>', '[{"key":1,"value":[2]}]', { 1: ['2'] }],
  ['array<credit>', '[{"who":"x","year":"1999"},{}]', [{ who: 'x', year: 1999 }, {}]],
  ['position', '{"latitude":63,"lon":10.5}', { lat: 63, lng: 10.5 }],
  ['tensor<float>(x[2])', '[1,0.5]', { values: [1, 0.5] }],
  ['tensor(y[3],x[2])', '[[1,2,3],[4,5,6]]', { values: [1, 2, 3, 4, 5, 6] }],
  ['tensor(y[2],x[2])', '[{"address":{"x":"1","y":"0"},"value":5}]', { values: [0, 0, 5, 0] }],
  ['tensor<int8>(x[3])', '{"values":"FF0011"}', { values: [-1, 0, 17] }],
  ['tensor<bfloat16>(x[1])', '"3F80"', { values: [1] }],
  ['tensor(k{})', '{"cells":2}', { cells: { cells: 2 } }],
  ['tensor(k{},x[1])', '{"blocks":[2]}', { blocks: { blocks: [2] } }],
  [
    'tensor(k{},j{})',
    '[{"address":{"k":"a","j":"b"},"value":2}]',
    { cells: [{ address: { j: 'b', k: 'a' }, value: 2 }] },
  ],
])('%s takes %s', async (type, json, expected) => {
  expect((await writeField(type, json)).lines).toEqual([{ put: 'id:n:d::1', fields: { v: expected } }])
})

test.each([
  [undefined, '["x",null]', /null/],
  [undefined, '[1,"x",[null]]', /null/],
  [undefined, '[1,"\\u0001"]', /U\+0001/],
  [undefined, '9223372036854775808', /does not fit/],
  [undefined, 'NaN', /NaN/],
  ['byte', '128', /does not fit/],
  ['int', '1.5', /does not fit/],
  ['bool', '2', /does not fit/],
  ['float', '1e39', /range/],
  ['string', '[1]', /list does not fit/],
  ['reference<d>', '"x"', /not of the form/],
  ['map<string,string>', '[{"key":"a","value":null}]', /null/],
  ['map<int,int>', '{"a":1}', /as a key/],
  ['weightedset<string>', '["a","a"]', /repeated/],
  ['weightedset<string>', '{"a":2147483648}', /does not fit/],
  ['credit', '{"whom":"x"}', /whom.*no such field/],
  ['position', '{"lat":91,"lng":0}', /lat from -90/],
  ['position', '{"lat":1}', /lng/],
  ['tensor(x[3])', '[1,2]', /2 values where the tensor has 3/],
  ['tensor(x[2],y[2])', '[[1],[2,3,4]]', /dimension y/],
  ['tensor<int8>(k{})', '{"a":200}', /int8/],
  ['tensor<float>(x[1])', '"3F8000"', /hex/],
])('%s rejects %s', async (type, json, reason) => {
  const { lines, bad } = await writeField(type, json)
  expect([lines, bad]).toMatchObject([[], [{ reason: expect.stringMatching(reason) }]])
})

test('a null in a map is rejected', async () => {
  expect((await writeFeed([{ k: 1, m: new Map([['a', null]]) }])).bad[0].reason).toMatch(/column m: a map holds a null/)
})

test('a float field rounds doubles, and those of written rows are counted', async () => {
  const rows = [
    { k: 1, v: 1 / 3, t: [0.5, 1 / 3] },
    { k: 2, v: 0.5 },
    { k: null, v: 1 / 3 },
  ]
  const { lines, report } = await writeFeed(rows, {
    schema: createSchemaText({ v: 'float', t: 'tensor<float>(x[2])' }),
  })
  expect(lines[0].fields).toEqual({ v: 0.33333334, t: { values: [0.5, 0.33333334] } })
  expect(Object.entries(report.counts)).toEqual([[expect.stringContaining('rounded'), 2]])
})

test('duplicate ids are counted exactly after their hashes spill', () => {
  const counter = new DuplicateCounter()
  const builder = new ColumnBuilder(STRING)
  for (let k = 0; k < 100_000; k++) builder.appendString(`id:n:d::${k}`)
  const hashes = hashIds(builder.finish())
  for (let round = 0; round < 25; round++) counter.add(hashes)
  expect(counter.finish()).toBe(24 * 100_000)
})

test('a starting schema takes its own rows, with a tensor for floats of one length', async () => {
  const t = createTestDirectory()
  const rows = [
    { k: 1, vec: [0.5, 1], ragged: [0.5], at: { lat: 1.5, lng: 2.5 }, parts: [{ name: 'a' }], tags: { 'a b': 1 } },
    { k: 2, vec: [2, 3], ragged: [1.5, 2] },
  ]
  const schema = await marquetry.schemaText(
    await marquetry.measuredSchema(t.write('d.ndjson', formatNdjson(rows))),
    'vespa',
  )
  for (const line of ['vec type tensor<float>(x[2])', 'ragged type array<double>', 'at type position'])
    expect(schema).toContain(line)
  expect((await writeFeed(rows, { schema })).lines.map(({ fields }) => fields)).toEqual(
    rows.map((row) => ({ ...row, vec: { values: row.vec } })),
  )
})

test('the saved job in examples makes a feed for each subdirectory', async () => {
  const t = createTestDirectory()
  for (const name of ['news', 'news.yaml']) cpSync(join(ROOT, 'examples', name), t.path(name), { recursive: true })
  expect(t.run(['run', 'news.yaml']).status).toBe(0)
  const readDates = (name) => JSON.parse(t.read(`feeds/${name}.json`)).map(({ put, fields }) => [put, fields.date])
  expect(readDates('science')).toEqual([
    ['id:pitem:pitem::comet#1', Date.UTC(2024, 0, 2, 3, 4, 5) / 1000],
    ['id:pitem:pitem::comet#2', undefined],
  ])
  expect(readDates('sport')).toEqual([['id:pitem:pitem::regatta', undefined]])
})
