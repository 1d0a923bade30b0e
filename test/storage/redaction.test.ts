import { expect, test } from 'vitest'
import { redactUrl } from '../../src/storage/schemes.js'
import { createTestDirectory } from '../support/test-directory.js'

const PREFIXES = ['htp://', 'http:/', 'http:', 'https//', 'https;//', 'http:\\\\', 'https:///', '://', ' ftp://', '']

test.each(PREFIXES)('a URL that starts with %j is shown without its password and query', (prefix) => {
  for (const password of ['hunter2', 'hun@ter2', 'hun?ter2'])
    expect(redactUrl(`${prefix}ann:${password}@example.invalid/a.csv?key=hunter2`)).toBe(
      `${prefix}example.invalid/a.csv`,
    )
})

test('a signature is removed from a URL whose ? may be a wildcard', () => {
  expect(redactUrl('s3://bucket/a.csv?X-Amz-Signature=hunter2')).toBe('s3://bucket/a.csv')
})

test.each([
  'data/a?.csv',
  't=10:00/a@b.csv',
  'C:\\a@b\\c.csv',
  's3://bucket/day=0?/a@b',
  'hdfs://one:9870,two:9870/a@b',
])('%s has no secret, and is shown as it is', (path) => expect(redactUrl(path)).toBe(path))

test.each(['htp://', 'http:/', 's3:/', 'https//'])('a job with %s fails without printing a secret', (prefix) => {
  const { status, stderr } = createTestDirectory().run([
    'query',
    `${prefix}ann:hunter2@example.invalid/a.csv?key=hunter2`,
  ])
  expect([status > 0, stderr.includes('example.invalid/a.csv'), stderr.includes('hunter2')]).toEqual([
    true,
    true,
    false,
  ])
})

test('an output URL with one slash does not become a local directory', () => {
  const t = createTestDirectory()
  t.write('in.csv', 'a\n1\n')
  expect(t.run(['convert', 'in.csv', 's3:/bucket/out.csv']).status).toBe(2)
  expect(t.list()).toEqual(['in.csv'])
})
