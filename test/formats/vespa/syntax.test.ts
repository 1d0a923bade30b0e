import { expect, test } from 'vitest'
import { marquetry } from '../../support/library.js'
import { createTestDirectory } from '../../support/test-directory.js'
import { convertInput, createSchemaText } from './support.js'

test('a position as text is written as lat and lng, and a malformed one is rejected', async () => {
  const rows = ['N37.4;W122.0', 'N1;S2', 'N91;E0', '{"lat":1,"lng":2}'].map((at, k) => ({ k, at }))
  const { lines, bad } = await convertInput(rows, {
    to: 'vespa',
    id: 'id:n:d::{k}',
    schema: createSchemaText({ at: 'position' }),
  })
  expect(lines.map(({ fields }) => fields.at)).toEqual([
    { lat: 37.4, lng: -122 },
    { lat: 1, lng: 2 },
  ])
  expect(bad.map(({ line }) => line)).toEqual([2, 3])
})

test('a group with a comma is rejected', async () => {
  const { lines, bad } = await convertInput([{ g: 'a,b' }, { g: 'a' }], {
    to: 'vespa',
    id: 'id:n:d:g={g}:x,y',
    schema: undefined,
  })
  expect([lines.map(({ put }) => put), bad[0].reason]).toEqual([['id:n:d:g=a:x,y'], expect.stringContaining('comma')])
})

test.each([
  ['2031', 'doc_2031'],
  ['position', 'position_doc'],
])('a schema generated for the file %s has only names that Vespa accepts', async (fileName, typeName) => {
  const row = { _id: 1, summary: 'a', summary_field: 'b', body: 'c', tags: [{ key: 'k', Host: 1 }] }
  const input = createTestDirectory().write(`${fileName}.ndjson`, JSON.stringify(row))
  const text = await marquetry.schemaText(await marquetry.schema(input), 'vespa')
  expect(text.match(/(?<=^ *(?:schema|field) )\w+/gm)).toEqual([
    typeName,
    'key_field',
    'Host_field',
    'field_id',
    'summary_field_',
    'summary_field',
    'body',
    'tags',
  ])
  expect(text).toContain('# Vespa rejects the name _id: rename it to field_id')
})
