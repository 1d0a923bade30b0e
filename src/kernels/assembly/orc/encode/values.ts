// From the selected rows of a column to the values of a stream.

import { loadRow } from '../../encodings/selection'
import { copyBytes } from '../../memory'

/** Stores 32-bit values as 64 bits. */
export function gatherOrcIntegers(values: usize, isSigned: bool, rows: usize, rowCount: u32, target: usize): void {
  const mask: i64 = isSigned ? -1 : 0xffffffff
  for (let index: u32 = 0; index < rowCount; index++)
    store<i64>(target + (index << 3), i64(load<i32>(values + (loadRow(rows, index) << 2))) & mask)
}

/** Stores the low byte of 32-bit values. */
export function gatherOrcBytes(values: usize, rows: usize, rowCount: u32, target: usize): void {
  for (let index: u32 = 0; index < rowCount; index++)
    store<u8>(target + index, load<u8>(values + (loadRow(rows, index) << 2)))
}

/** Stores doubles in `width` bytes, 4 or 8, and returns their sum. */
export function gatherOrcFloats(values: usize, width: u32, rows: usize, rowCount: u32, target: usize): f64 {
  let sum: f64 = 0
  for (let index: u32 = 0; index < rowCount; index++) {
    const value = load<f64>(values + (loadRow(rows, index) << 3))
    if (width === 8) store<f64>(target + (index << 3), value)
    else store<f32>(target + (index << 2), f32(value))
    sum += value
  }
  return sum
}

/** Stores the lengths of strings or lists as 64 bits, and returns their sum. */
export function gatherOrcLengths(offsets: usize, rows: usize, rowCount: u32, target: usize): f64 {
  let sum: u64 = 0
  for (let index: u32 = 0; index < rowCount; index++) {
    const offset = offsets + (loadRow(rows, index) << 2)
    const length = u64(load<u32>(offset, 4) - load<u32>(offset))
    store<u64>(target + (index << 3), length)
    sum += length
  }
  return f64(sum)
}

export function gatherOrcStrings(bytes: usize, offsets: usize, rows: usize, rowCount: u32, target: usize): void {
  let output = target
  for (let index: u32 = 0; index < rowCount; index++) {
    const offset = offsets + (loadRow(rows, index) << 2)
    const length = load<u32>(offset, 4) - load<u32>(offset)
    inline.always(copyBytes(output, bytes + load<u32>(offset), length))
    output += length
  }
}

/** Writes the selection vector of the lists' items. */
export function selectOrcItems(offsets: usize, rows: usize, rowCount: u32, target: usize): void {
  let output = target
  for (let index: u32 = 0; index < rowCount; index++) {
    const offset = offsets + (loadRow(rows, index) << 2)
    for (let item = load<u32>(offset), end = load<u32>(offset, 4); item < end; item++, output += 4)
      store<u32>(output, item)
  }
}
