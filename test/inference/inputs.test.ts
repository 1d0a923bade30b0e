import { expect, test } from 'vitest'
import { createTestDirectory } from '../support/test-directory.js'

test('CSV fields unify with JSON values by column name', () => {
  const t = createTestDirectory()
  t.write('a.csv', 'n,big,text,mixed,day\n1,9007199254740993,7,seven,2031-03-04\n')
  t.write('b.ndjson', '{"n":0.5,"big":0.5,"text":"x","mixed":7,"day":"2031-03-05","more":true}\n')
  expect(t.run(['query', 'a.csv', 'b.ndjson']).stdout).toBe(
    '{"n":1.0,"big":9007199254740993.0,"text":"7","mixed":"seven","day":"2031-03-04","more":null}\n' +
      '{"n":0.5,"big":0.5,"text":"x","mixed":7,"day":"2031-03-05","more":true}\n',
  )
})

test.each([
  ['csv', 'long,general\n1234567890.12345672,0.10000000000000001\n'],
  ['ndjson', '{"long":1234567890.12345672,"general":0.10000000000000001}\n'],
])('in %s, surplus digits are dropped only from 17-digit output', (extension, text) => {
  const directory = createTestDirectory()
  directory.write(`in.${extension}`, text)
  expect(directory.run(['convert', `in.${extension}`, 'out.parquet']).status).toBe(0)
  expect(directory.run(['query', 'out.parquet']).stdout).toBe('{"long":1234567890.12345672,"general":0.1}\n')
})
