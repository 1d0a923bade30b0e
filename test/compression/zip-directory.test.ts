import { zipSync } from 'fflate'
import { expect, test } from 'vitest'
import { marquetry } from '../support/library.js'

test('a zip archive that counts too few members is corrupt, not shorter', async () => {
  const archive = Buffer.from(zipSync({ 'a.csv': Buffer.from('n\n1\n'), 'b.csv': Buffer.from('n\n2\n') }))
  expect(await marquetry.query(archive).toArray()).toEqual([{ n: 1 }, { n: 2 }])
  // The end record's two counts of entries lie 14 and 12 bytes before the end.
  archive[archive.length - 14] = archive[archive.length - 12] = 1
  await expect(marquetry.query(archive).toArray()).rejects.toThrow('more members')
})
