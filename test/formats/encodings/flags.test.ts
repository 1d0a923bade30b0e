import fc from 'fast-check'
import { expect, test } from 'vitest'
import { countFlags, packFlags, unpackFlags } from '../../../src/formats/encodings/flags.js'

const flags = fc.array(fc.integer({ min: 0, max: 1 }), { maxLength: 70, size: 'max' })
const checkProperty = (...parts) => fc.assert(fc.property(...parts), { seed: 1 })

test('flags pack from the low bit, and any range of them unpacks and counts', () => {
  expect([...packFlags(Uint8Array.of(1, 0, 1, 1, 1, 0, 0, 0, 0, 1), 10)]).toEqual([0b11101, 0b10])
  checkProperty(flags, flags, flags, (before, expected, after) => {
    const all = Uint8Array.from([...before, ...expected, ...after])
    const unpacked = new Uint8Array(expected.length + 4).fill(9)
    unpackFlags(packFlags(all, all.length), before.length, expected.length, unpacked, 3)
    expect([...unpacked]).toEqual([9, 9, 9, ...expected, 9])
    expect(countFlags(all, before.length, before.length + expected.length)).toBe(expected.filter(Boolean).length)
  })
})
