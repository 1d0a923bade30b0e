import { expect, test } from 'vitest'
import { formatSize } from '../../src/job/size-text.js'

test('a size that rounds up to a thousand takes the next unit', () => {
  const sizes = [0, 999, 1500, 99_960, 999_499, 999_950]
  expect(sizes.map(formatSize)).toEqual(['0 B', '999 B', '1.5 kB', '100 kB', '999 kB', '1.0 MB'])
})
