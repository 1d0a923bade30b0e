import { expect, test } from 'vitest'
import { generateNotices } from '../scripts/notices.js'
import { createTestDirectory } from './support/test-directory.js'

function bundled(manifest, code = '') {
  const t = createTestDirectory()
  t.write('node_modules/p/package.json', JSON.stringify({ name: 'p', version: '1.0.0', ...manifest }))
  return [t.write('node_modules/p/index.js', code)]
}

test.each(['GPL-3.0-only', '(MIT AND LGPL-2.1-only)', undefined])('a package under %s is not bundled', (license) => {
  expect(() => generateNotices(bundled({ license }))).toThrow('p may not be bundled')
})

test('a package without a licence file is credited from its code', () => {
  const modules = bundled({ license: 'BSD-3-Clause' }, '// Copyright 2008 Someone\n// Keep this.\nlet a')
  expect(generateNotices(modules)).toContain('p 1.0.0 (BSD-3-Clause)\n\nCopyright 2008 Someone\nKeep this.')
})
