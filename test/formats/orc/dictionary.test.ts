import fc from 'fast-check'
import { expect, test } from 'vitest'
import { ColumnBuilder } from '../../../src/columnar/builder.js'
import { STRING } from '../../../src/columnar/types.js'
import { sortEntries } from '../../../src/formats/orc/encode/strings.js'
import { withScratch } from '../../../src/kernels/scratch.js'

test('entries sort by their bytes, through shared prefixes, zero bytes and high bytes', () => {
  const suffix = fc.array(fc.constantFrom(0, 1, 0x7f, 0x80, 0xff), { maxLength: 7 })
  const entry = fc.tuple(fc.nat(20), suffix).map(([shared, rest]) => Buffer.from([...Array(shared).fill(0), ...rest]))
  const distinct = fc.uniqueArray(entry, { selector: (bytes) => bytes.toString('hex'), maxLength: 200, size: 'max' })
  const property = fc.property(distinct, (entries) =>
    withScratch((scratch) => {
      const builder = new ColumnBuilder(STRING, scratch)
      for (const bytes of entries) builder.appendBytes(bytes)
      const expected = [...entries.keys()].sort((a, b) => Buffer.compare(entries[a], entries[b]))
      const { order, entryRanks } = sortEntries(builder.finish(), scratch)
      expect([...order]).toEqual(expected)
      expect(expected.map((index) => entryRanks[index])).toEqual([...entries.keys()])
    }),
  )
  fc.assert(property, { seed: 1, numRuns: 50 })
})
