// The PLAIN encoding of the selected rows, where it is more than a copy.
import { loadRow } from '../encodings/selection'
import { copyBytes } from '../memory'

/** `prefixBytes` is 4 for BYTE_ARRAY, where each value follows its length, and 0 for FIXED_LEN_BYTE_ARRAY. */
export function writePlainBytes(
  bytes: usize,
  offsets: usize,
  prefixBytes: u32,
  rows: usize,
  rowCount: u32,
  target: usize,
): u32 {
  let output = target
  for (const end = rows + (rowCount << 2); rows < end; rows += 4) {
    const range = offsets + (load<u32>(rows) << 2)
    const start = load<u32>(range)
    const length = load<u32>(range, 4) - start
    store<u32>(output, length)
    output += prefixBytes
    inline.always(copyBytes(output, bytes + start, length))
    output += length
  }
  return u32(output - target)
}

/** INT32 from 64-bit integers that fit. */
export function writePlainLowWords(values: usize, rows: usize, rowCount: u32, target: usize): void {
  for (let index: u32 = 0; index < rowCount; index++)
    store<u32>(target + (index << 2), load<u32>(values + (inline.always(loadRow(rows, index)) << 3)))
}

/** FLOAT from doubles. */
export function writePlainFloats(values: usize, rows: usize, rowCount: u32, target: usize): void {
  for (let index: u32 = 0; index < rowCount; index++)
    store<f32>(target + (index << 2), f32(load<f64>(values + (inline.always(loadRow(rows, index)) << 3))))
}

/** Big-endian decimals from little-endian integers of 16 or 32 bytes. */
export function writePlainDecimals(values: usize, valueBytes: u32, rows: usize, rowCount: u32, target: usize): void {
  for (let index: u32 = 0; index < rowCount; index++) {
    const start = values + inline.always(loadRow(rows, index)) * valueBytes
    for (let source = start + valueBytes; source > start; source -= 16, target += 16) {
      const half = v128.load(source - 16)
      v128.store(target, i8x16.shuffle(half, half, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0))
    }
  }
}
