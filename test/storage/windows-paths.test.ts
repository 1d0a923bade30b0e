import { posix, win32 } from 'node:path'
import { expect, test } from 'vitest'
import { parseGlob } from '../../src/storage/glob.js'
import { findMissingDirectories, hasTrailingSeparator, normalizeSeparators } from '../../src/storage/local/paths.js'

test.each([
  ['data\\*.csv', 'data/', 'a.csv'],
  ['D:\\data\\**\\*.csv', 'D:/data/', 'x/y/a.csv'],
  ['D:*.csv', 'D:', 'a.csv'],
  ['\\\\host\\share\\*.csv', '//host/share/', 'a.csv'],
  ['\\\\?\\D:\\data\\*.csv', '//?/D:/data/', 'a.csv'],
])('on Windows the glob %s lists %s and matches %s', async (pattern, base, match) => {
  const glob = await parseGlob(pattern, async () => false, win32)
  expect([glob?.base, glob?.keep(match), glob?.keep('a.json')]).toEqual([base, true, false])
})

test('a backslash is a separator only on Windows, and never in a URL', () => {
  expect([win32, posix].map((path) => hasTrailingSeparator('out\\', path))).toEqual([true, false])
  expect(normalizeSeparators('s3://bucket/a\\b', win32)).toBe('s3://bucket/a\\b')
})

test('a drive or a share is never created', () => {
  const findMissing = (directory) => findMissingDirectories(directory, () => false, win32)
  expect(findMissing(win32.dirname('D:\\out.parquet'))).toEqual([])
  expect(findMissing('D:\\a\\b')).toEqual(['D:\\a\\b', 'D:\\a'])
  expect(findMissing('\\\\host\\share\\a')).toEqual(['\\\\host\\share\\a'])
})
