// Turns the grouped values of one node into the arrays of a column.

import { LOWER_T } from '../characters'
import { copyBytes } from '../memory'
import { KIND_MASK, NEEDS_REWRITE, ValueKind } from './layout'
import { decodeString } from './strings'

/** Copies the text of scalars, decoding strings. Sets `offsets[1..count]`, and returns the number of bytes. */
export function copyJsonStrings(ranges: usize, tags: usize, count: u32, data: usize, offsets: usize): u32 {
  let target = data
  for (let index: u32 = 0; index < count; index++) {
    const start = load<usize>(ranges + (index << 3))
    if (load<u8>(tags + index) === (ValueKind.String | NEEDS_REWRITE)) target = decodeString(start, target)
    else {
      const length = load<usize>(ranges + (index << 3), 4) - start
      inline.always(copyBytes(target, start, length))
      target += length
    }
    store<u32>(offsets + (index << 2), target - data, 4)
  }
  return u32(target - data)
}

/**
 * Lists the values whose kind has a bit in `kindMask` at `target`, as `FIELD_BYTES` describes, and returns their count.
 * A string with escapes is decoded into `decoded`, and its field points there.
 */
export function selectJsonFields(
  ranges: usize,
  tags: usize,
  count: u32,
  kindMask: u32,
  target: usize,
  decoded: usize,
): u32 {
  let selectedCount: u32 = 0
  for (let index: u32 = 0; index < count; index++) {
    const tag = u32(load<u8>(tags + index))
    const field = target + (selectedCount << 3)
    store<u64>(field, load<u64>(ranges + (index << 3)))
    if (tag === (ValueKind.String | NEEDS_REWRITE)) {
      const source = load<usize>(field)
      store<u32>(field, decoded)
      decoded = decodeString(source, decoded)
      store<u32>(field, decoded, 4)
    }
    if (load<u32>(field) === load<u32>(field, 4)) store<u32>(field, load<u32>(field) - 1, 4)
    selectedCount += (kindMask >> (tag & KIND_MASK)) & 1
  }
  return selectedCount
}

/** The index of the first value from `index` on whose kind has a bit in `kindMask`, or `count`. */
export function findJsonKind(tags: usize, index: u32, count: u32, kindMask: u32): u32 {
  while (index < count && ((kindMask >> (load<u8>(tags + index) & KIND_MASK)) & 1) === 0) index++
  return index
}

export function copyJsonBooleans(ranges: usize, count: u32, target: usize): void {
  for (let index: u32 = 0; index < count; index++) {
    store<u8>(target + index, u32(load<u8>(load<usize>(ranges + (index << 3))) === LOWER_T))
  }
}

/** Writes `slotCount` flags, and sets those that `slots` lists. */
export function writeJsonValidity(slots: usize, count: u32, valid: usize, slotCount: u32): void {
  memory.fill(valid, 0, slotCount)
  for (let index: u32 = 0; index < count; index++) store<u8>(valid + load<u32>(slots + (index << 2)), 1)
}
